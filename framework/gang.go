package framework

import (
	"context"
	"slices"
	"sort"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/store"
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

// GroupVictims returns the pods that the PodGroup of member may preempt anywhere
// in the cluster, in the order in which the scheduler tries to spare them. The
// pods of one entry go or stay together.
func (f *Framework) GroupVictims(ctx context.Context, member *v1.Pod) ([][]*v1.Pod, error) {
	p, priority := f.profileFor(member), corev1helpers.PodPriority(member)
	if p == nil || p.preemption == nil || ptr.Deref(member.Spec.PreemptionPolicy, "") == v1.PreemptNever || f.nodes.LowestPriority() >= priority {
		return nil, nil
	}
	var victims []preemption.Victim
	seen := sets.New[*v1.Pod]() // a group is found on each of its nodes
	for _, node := range f.nodes.Infos() {
		found, err := p.preemption.Evaluator.GetVictimsOnNode(ctx, node)
		if err != nil {
			return nil, err
		}
		for _, victim := range found {
			if pods := podsOf(victim); victim.Priority() < priority && !seen.Has(pods[0]) {
				seen.Insert(pods...)
				victims = append(victims, victim)
			}
		}
	}
	sort.Slice(victims, func(i, j int) bool { return moreImportant(victims[i], victims[j]) })

	guarded, others := preemption.FilterVictimsWithPDBViolation(victims, store.List[*policyv1.PodDisruptionBudget](f.store))
	ordered := make([][]*v1.Pod, 0, len(victims))
	for _, violating := range guarded {
		ordered = append(ordered, podsOf(violating.Victim))
	}
	for _, victim := range others {
		ordered = append(ordered, podsOf(victim))
	}
	return ordered, nil
}

func podsOf(victim preemption.Victim) []*v1.Pod {
	pods := make([]*v1.Pod, len(victim.Pods()))
	for i, info := range victim.Pods() {
		pods[i] = info.GetPod()
	}
	slices.SortFunc(pods, store.Compare)
	return pods
}
