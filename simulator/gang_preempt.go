package simulator

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/framework"
)

// preemptForGang makes room for members as the scheduler does: it places them as
// if every lesser pod were gone, and evicts only those that cannot then be put back.
// Unless that places a member, nothing changes.
func (r *run) preemptForGang(ctx context.Context, members unit, diagnose bool) error {
	trial, victims, err := r.chooseVictims(ctx, members)
	if err != nil || len(victims) == 0 {
		return err
	}
	// A victim counts against a member on its node or, if there is none, the first.
	nodes, memberOn := make([]string, len(trial)), map[string]int{}
	for n, placement := range slices.Backward(trial) {
		nodes[n], memberOn[placement.Node] = placement.Node, n
	}
	first := slices.IndexFunc(trial, Placement.Fits)
	for _, victim := range victims {
		n, ok := memberOn[victim.Spec.NodeName]
		if !ok {
			n = first
		}
		trial[n].Victims = append(trial[n].Victims, victim)
	}

	fork := r.sim.snapshot.Fork()
	defer fork.Revert()
	for _, p := range trial {
		if err := r.sim.framework.Evict(p.Pod, &framework.Preemption{Node: p.Node, Victims: p.Victims}); err != nil {
			return err
		}
	}
	placements, err := r.placeGang(ctx, members, nodes, diagnose)
	if err != nil {
		return err
	}
	for n := range placements {
		if placements[n].Victims = trial[n].Victims; trial[n].Fits() && !placements[n].Fits() {
			return nil
		}
	}
	for n, i := range members {
		r.placements[i] = placements[n]
	}
	return fork.Commit()
}

// chooseVictims returns where members would go, and the pods in their way. It
// leaves the snapshot as it was.
func (r *run) chooseVictims(ctx context.Context, members unit) (trial []Placement, victims []*v1.Pod, err error) {
	lesser, err := r.sim.framework.GroupVictims(ctx, r.pods[members[0]])
	if err != nil || len(lesser) == 0 {
		return nil, nil, err
	}
	snap := r.sim.snapshot
	emptied := snap.Fork()
	defer emptied.Revert()
	// Their claims stay allocated: the scheduler does not preempt for devices.
	if err := snap.Forget(flatten(lesser)...); err != nil {
		return nil, nil, err
	}

	placed := snap.Fork()
	defer placed.Revert()
	trial, err = r.placeGang(ctx, members, make([]string, len(members)), false)
	if err != nil || !slices.ContainsFunc(trial, Placement.Fits) {
		return nil, nil, err
	}
	if err := placed.Revert(); err != nil {
		return nil, nil, err
	}
	victims, err = newReprieve(r.sim, trial).victimsAmong(ctx, lesser)
	return trial, victims, err
}

func flatten(lists [][]*v1.Pod) (objects []runtime.Object) {
	for _, pod := range slices.Concat(lists...) {
		objects = append(objects, pod)
	}
	return objects
}
