package simulator

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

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
