package framework

import (
	"context"

	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

func gangsEnabled() bool { return utilfeature.DefaultFeatureGate.Enabled(features.GenericWorkload) }

// GroupFeasible asks the plugins about a PodGroup whose members are being
// placed, with waiting still to be tried. The status is nil if the group may
// start as it stands, Wait if it needs more of them, and otherwise a rejection.
func (f *Framework) GroupFeasible(ctx context.Context, group *schedulingv1beta1.PodGroup, member *v1.Pod, waiting []*v1.Pod) (*fwk.Status, error) {
	p := f.profileFor(member)
	if p == nil {
		return noProfile(member), nil
	}
	placed, err := f.snapshot.PodGroupStates().Get(group.Namespace, group.Name)
	if err != nil {
		return nil, err
	}
	info := &framework.PodGroupInfo{
		Namespace: group.Namespace, Name: group.Name, Type: fwk.PodGroupKeyType,
		PodGroup: group, UnscheduledPods: waiting,
	}
	progress := framework.PlacementProgress{Remaining: len(waiting), Scheduled: placed.ScheduledPodsCount()}
	switch status := p.runtime.RunPlacementFeasiblePlugins(ctx, framework.NewCycleState(), info, progress); {
	case status.IsSuccess():
		return nil, nil
	case status.IsWait():
		return status, nil
	default:
		return outcome(status)
	}
}
