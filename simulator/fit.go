package simulator

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// FitResult is what became of some pods.
type FitResult struct {
	// Pods has a placement for each pod, in the order given.
	Pods []Placement
	// Preempted are the pods that were evicted, each with its old spec.nodeName.
	Preempted []*v1.Pod
}

// Unplaced returns the placements of the pods that do not fit.
func (r *FitResult) Unplaced() []Placement { return unplaced(r.Pods) }

func unplaced(placements []Placement) []Placement {
	return slices.DeleteFunc(slices.Clone(placements), Placement.Fits)
}

// Fit places pods as the scheduler would if they were all created now. They
// join the snapshot's pending pods in the scheduler's queue order, and one that
// does not fit is tried again whenever a later one has been placed. A PodGroup
// is placed whole or not at all. Victims of preemption are not placed again.
//
// To ask about the pending pods themselves, pass snap.Pending().
func (s *Simulator) Fit(ctx context.Context, pods []*v1.Pod, options ...PlaceOption) (*FitResult, error) {
	o := newPlaceOptions(options)
	all, err := s.withPending(pods, o.ignorePending)
	if err != nil {
		return nil, err
	}
	q, err := s.newQueue(all, len(pods))
	if err != nil {
		return nil, err
	}
	fork := s.snapshot.Fork()
	defer fork.Revert()
	result, err := q.run(ctx, &o)
	if err != nil {
		return nil, err
	}
	return result, fork.Commit()
}

// withPending returns pods, and then the pending pods that compete with them.
func (s *Simulator) withPending(pods []*v1.Pod, ignorePending bool) ([]*v1.Pod, error) {
	given := make(map[store.Key]bool, len(pods))
	for _, pod := range pods {
		if pod == nil || pod.Name == "" {
			return nil, fmt.Errorf("%w: a pod with no name", snapshot.ErrInvalid)
		}
		if given[keyOf(pod)] {
			return nil, fmt.Errorf("%s is given twice: %w", store.IDOf(pod), snapshot.ErrExists)
		}
		given[keyOf(pod)] = true
	}
	all := slices.Clip(pods)
	if !ignorePending {
		for _, pod := range s.snapshot.Pending() {
			if !given[keyOf(pod)] && pod.DeletionTimestamp == nil && s.framework.Handles(pod) {
				all = append(all, pod)
			}
		}
	}
	return all, nil
}

func keyOf(pod *v1.Pod) store.Key { return store.Key{Namespace: pod.Namespace, Name: pod.Name} }
