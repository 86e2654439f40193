package snapshot

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/store"
)

var errNoMutations = errors.New("StartMutations has not been called")

// StartMutations opens the fork in which a plugin may call AddPod and RemovePod.
func (s *Snapshot) StartMutations() error {
	if s.mutations != nil {
		return errors.New("StartMutations has already been called")
	}
	s.mutations = s.Fork()
	return nil
}

// EndMutations reverts everything since StartMutations.
func (s *Snapshot) EndMutations() error {
	if s.mutations == nil {
		return errNoMutations
	}
	if err := s.mutations.Revert(); err != nil {
		return err
	}
	s.mutations = nil
	return nil
}

// AddPod puts a pod on a node until EndMutations. Other callers want Add.
func (s *Snapshot) AddPod(info fwk.PodInfo, node string) error {
	if s.mutations == nil {
		return errNoMutations
	}
	pod := *info.GetPod()
	pod.Spec.NodeName = node
	return s.Put(&pod)
}

// RemovePod takes a pod off a node until EndMutations. Other callers want Remove.
func (s *Snapshot) RemovePod(_ klog.Logger, pod *v1.Pod, node string) error {
	if s.mutations == nil {
		return errNoMutations
	}
	if stored, ok := Get[*v1.Pod](s, pod.Namespace, pod.Name); !ok || stored.Spec.NodeName != node {
		return fmt.Errorf("%s on node %s: %w", store.IDOf(pod), node, ErrNotFound)
	}
	return s.Forget(pod)
}
