package simulator

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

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

// A reprieve puts lesser pods back for as long as a gang still fits where it was placed.
type reprieve struct {
	*Simulator
	members  []Placement
	memberOn map[string]*v1.Pod // by node
}

func newReprieve(s *Simulator, trial []Placement) *reprieve {
	r := &reprieve{Simulator: s, memberOn: map[string]*v1.Pod{}}
	for _, p := range trial {
		if p.Fits() {
			r.members, r.memberOn[p.Node] = append(r.members, p), p.Pod
		}
	}
	return r
}

func (r *reprieve) besideMember(pod *v1.Pod) bool { return r.memberOn[pod.Spec.NodeName] != nil }

// victimsAmong returns the pods that cannot be put back. Most of a cluster is on
// other nodes and in nobody's way, so all of that is tried first, at once.
func (r *reprieve) victimsAmong(ctx context.Context, lesser [][]*v1.Pod) ([]*v1.Pod, error) {
	var near, far [][]*v1.Pod
	for _, pods := range lesser {
		if slices.ContainsFunc(pods, r.besideMember) {
			near = append(near, pods)
		} else {
			far = append(far, pods)
		}
	}
	if spared, err := r.spare(ctx, far); err != nil {
		return nil, err
	} else if spared {
		lesser = near
	}
	return r.bisect(ctx, lesser)
}

// bisect spares entries in order, and returns the pods of the others. The scheduler
// tries one at a time; this tries many, and halves them if they are in the way.
func (r *reprieve) bisect(ctx context.Context, lesser [][]*v1.Pod) ([]*v1.Pod, error) {
	if spared, err := r.spare(ctx, lesser); spared || err != nil {
		return nil, err
	}
	if len(lesser) <= 1 {
		return slices.Concat(lesser...), nil
	}
	first, err := r.bisect(ctx, lesser[:len(lesser)/2])
	if err != nil {
		return nil, err
	}
	second, err := r.bisect(ctx, lesser[len(lesser)/2:])
	return append(first, second...), err
}

// spare puts pods back, unless the gang would then not fit.
func (r *reprieve) spare(ctx context.Context, lesser [][]*v1.Pod) (bool, error) {
	fork := r.snapshot.Fork()
	defer fork.Revert()
	if err := r.snapshot.Put(flatten(lesser)...); err != nil {
		return false, err
	}
	if full, err := r.crowdedOut(ctx, slices.Concat(lesser...)); full || err != nil {
		return false, err
	}
	if fits, err := r.fits(ctx); !fits || err != nil {
		return false, err
	}
	return true, fork.Commit()
}

// crowdedOut is a short cut: it reports whether the member beside one of pods lacks
// resources. The other members could only take more.
func (r *reprieve) crowdedOut(ctx context.Context, pods []*v1.Pod) (bool, error) {
	i := slices.IndexFunc(pods, r.besideMember)
	if i < 0 {
		return false, nil
	}
	node := pods[i].Spec.NodeName
	cycle, err := r.framework.Begin(ctx, r.memberOn[node])
	if err != nil {
		return false, err
	}
	status, err := cycle.Filter(node)
	return status != nil && status.Plugin() == names.NodeResourcesFit, err
}

// fits reports whether every member still fits on its node.
func (r *reprieve) fits(ctx context.Context) (bool, error) {
	fork := r.snapshot.Fork()
	defer fork.Revert()
	for _, member := range r.members {
		slot, _ := r.nodes.Slot(member.Node)
		if _, again, err := r.try(ctx, member.Pod, only(slot)); err != nil || !again.Fits() {
			return false, err
		}
	}
	return true, nil
}

func flatten(lists [][]*v1.Pod) (objects []runtime.Object) {
	for _, pod := range slices.Concat(lists...) {
		objects = append(objects, pod)
	}
	return objects
}
