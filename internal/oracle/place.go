package oracle

import (
	"errors"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Place runs the scheduling cycle as the scheduler does, up to Reserve, for
// benchmarks to time. Victims of preemption vanish at once. It reports whether
// the pod got a node.
func (s *Scheduler) Place(pod *v1.Pod) (bool, error) {
	if err := s.real.Cache.UpdateSnapshot(klog.Logger{}, s.snapshot); err != nil {
		return false, err
	}
	info, err := framework.NewPodInfo(pod)
	if err != nil {
		return false, err
	}
	state, queued := framework.NewCycleState(), &framework.QueuedPodInfo{PodInfo: info}
	queued.PodSignature = s.Framework.SignPod(s.ctx, pod)
	result, err := s.real.SchedulePod(s.ctx, s.Framework, state, queued)
	if unfit, ok := errors.AsType[*framework.FitError](err); ok {
		return s.placeByPreemption(state, pod, unfit)
	} else if err != nil {
		return false, err
	}
	assumed := pod.DeepCopy()
	assumed.Spec.NodeName = result.SuggestedHost
	if err := s.real.Cache.AssumePod(klog.Logger{}, assumed); err != nil {
		return false, err
	}
	return true, s.Framework.RunReservePluginsReserve(s.ctx, state, assumed, result.SuggestedHost).AsError()
}

func (s *Scheduler) placeByPreemption(state *framework.CycleState, pod *v1.Pod, unfit *framework.FitError) (bool, error) {
	decision, err := s.preempt(state, pod, unfit.Diagnosis.NodeToStatus)
	if err != nil || decision.Node == "" {
		_ = unfit.Error() // the scheduler records it on the pod
		return false, err
	}
	for _, victim := range decision.Victims {
		if err := s.real.Cache.RemovePod(klog.Logger{}, victim); err != nil {
			return false, err
		}
	}
	nominee := *pod
	nominee.Status.NominatedNodeName = decision.Node
	return s.Place(&nominee)
}
