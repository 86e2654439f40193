package simulator

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

func (s *Simulator) groupOf(pod *v1.Pod) *schedulingv1beta1.PodGroup {
	group, _ := snapshot.Get[*schedulingv1beta1.PodGroup](s.snapshot, pod.Namespace, snapshot.PodGroupOf(pod))
	return group
}

func (s *Simulator) supportsGroupOf(pod *v1.Pod) error {
	var why string
	switch group := s.groupOf(pod); {
	case !utilfeature.DefaultFeatureGate.Enabled(features.GenericWorkload):
		why = fmt.Sprintf("which needs the feature gate %s", features.GenericWorkload)
	case group != nil && group.Spec.ParentCompositePodGroupName != nil:
		why = "and a hierarchy of groups is not simulated"
	case group != nil && group.Spec.SchedulingConstraints != nil:
		why = "whose schedulingConstraints are not simulated"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s is in PodGroup %s, %s", ErrUnsupported, store.IDOf(pod), snapshot.PodGroupOf(pod), why)
}

// attemptGang places the members of a PodGroup. None of them preempts alone: those
// that are left over do so together.
func (r *run) attemptGang(ctx context.Context, members unit, diagnose bool) error {
	hints := make([]string, len(members))
	for n, i := range members {
		hints[n] = r.hint(i)
	}
	placements, err := r.placeGang(ctx, members, hints, diagnose)
	if err != nil {
		return err
	}
	var left unit
	for n, i := range members {
		if r.placements[i] = placements[n]; !placements[n].Fits() {
			left = append(left, i)
		}
	}
	if len(left) == 0 || r.options.noPreemption {
		return nil
	}
	return r.preemptForGang(ctx, left, diagnose)
}

// placeGang places members in a fork, each by preference on its hinted node, and
// keeps it only if the plugins find that enough of them have a node.
func (r *run) placeGang(ctx context.Context, members unit, hints []string, diagnose bool) ([]Placement, error) {
	fork := r.sim.snapshot.Fork()
	defer fork.Revert()
	pods, placements := make([]*v1.Pod, len(members)), make([]Placement, len(members))
	for n, i := range members {
		pods[n] = r.pods[i]
		if stored, ok := snapshot.Get[*v1.Pod](r.sim.snapshot, pods[n].Namespace, pods[n].Name); ok && stored.Spec.NodeName != "" {
			return nil, fmt.Errorf("%s: %w", store.IDOf(stored), framework.ErrBound)
		}
		// The plugins count a group's members in the snapshot.
		if err := r.sim.snapshot.Put(pods[n]); err != nil {
			return nil, err
		}
	}
	options := *r.options
	options.noPreemption = true
	status, err := r.sim.whileFeasible(ctx, pods, func(n int) (err error) {
		placements[n], err = r.sim.place(ctx, pods[n], hints[n], &options, diagnose)
		return err
	})
	if err != nil {
		return nil, err
	}
	if status == nil {
		return placements, fork.Commit()
	}
	// As the scheduler words it: a member that found no node keeps its own reason,
	// and one that it gave up before trying has the plugin's alone.
	cause := framework.RejectionFrom(status, r.sim.nodes.Len())
	whole := &Rejection{Message: "pod group is unschedulable, " + cause.Message, Reasons: cause.Reasons}
	begun := placements[0].Pod != nil
	for n, pod := range pods {
		if begun && placements[n].Pod == nil {
			placements[n] = Placement{Pod: pod, Rejection: cause}
		} else if placements[n].Rejection == nil {
			placements[n] = Placement{Pod: pod, Rejection: whole}
		}
	}
	return placements, nil
}

// whileFeasible calls place for each of a group's pods, for as long as the group
// may yet start. It returns why it cannot, or nil.
func (s *Simulator) whileFeasible(ctx context.Context, pods []*v1.Pod, place func(n int) error) (*fwk.Status, error) {
	group := s.groupOf(pods[0])
	if status := validateGroup(group, pods); status != nil {
		return status, nil
	}
	for n := 0; ; n++ {
		status, err := s.framework.GroupFeasible(ctx, group, pods[0], pods[n:])
		if err != nil || status.IsRejected() || n == len(pods) {
			return status, err
		}
		if err := place(n); err != nil {
			return nil, err
		}
	}
}

// validateGroup makes the checks without which the scheduler does not try a group.
func validateGroup(group *schedulingv1beta1.PodGroup, pods []*v1.Pod) *fwk.Status {
	refuse := func(format string, pod *v1.Pod) *fwk.Status {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, fmt.Sprintf(format, pod.Name, snapshot.PodGroupOf(pod)))
	}
	policy := func(pod *v1.Pod) v1.PreemptionPolicy {
		return ptr.Deref(pod.Spec.PreemptionPolicy, v1.PreemptLowerPriority)
	}
	for _, pod := range pods {
		switch {
		case group == nil:
			return refuse("pod %s is in PodGroup %s, which does not exist", pod)
		case corev1helpers.PodPriority(pod) != ptr.Deref(group.Spec.Priority, 0):
			return refuse("pod %s does not have the priority of PodGroup %s", pod)
		case pod.Spec.SchedulerName != pods[0].Spec.SchedulerName || policy(pod) != policy(pods[0]):
			return refuse("pod %s differs from the rest of PodGroup %s in schedulerName or preemptionPolicy", pod)
		}
	}
	return nil
}
