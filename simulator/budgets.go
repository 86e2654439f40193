package simulator

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// A budget is a PodDisruptionBudget and the evictions that it allows right now.
type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	allowed  int
	stated   bool // by a controller, in its status
}

// budgets holds them by namespace.
type budgets map[string][]*budget

func (s *Simulator) budgets() budgets {
	all := budgets{}
	for _, pdb := range snapshot.List[*policyv1.PodDisruptionBudget](s.snapshot) {
		selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
		if err != nil {
			continue // the API server ignores it too
		}
		b := &budget{PodDisruptionBudget: pdb, selector: selector, allowed: int(pdb.Status.DisruptionsAllowed)}
		b.stated = hasVerdict(pdb)
		if !b.stated {
			b.allowed = s.allowedBySpec(b)
		}
		all[pdb.Namespace] = append(all[pdb.Namespace], b)
	}
	return all
}

// hasVerdict reports whether a budget's status says what it allows.
func hasVerdict(pdb *policyv1.PodDisruptionBudget) bool {
	status := &pdb.Status
	if pdb.Spec.MinAvailable == nil && pdb.Spec.MaxUnavailable == nil || syncFailure(pdb) != nil {
		return true
	}
	return status.ObservedGeneration >= pdb.Generation &&
		(status.ObservedGeneration > 0 || status.ExpectedPods > 0 || status.DisruptionsAllowed > 0)
}

// syncFailure returns why the controller cannot work a budget out, as when its pods
// are a Job's, or nil. It then allows nothing, and leaves the generation unobserved.
func syncFailure(pdb *policyv1.PodDisruptionBudget) *metav1.Condition {
	if c := meta.FindStatusCondition(pdb.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
		return c
	}
	return nil
}

// allowedBySpec is for a budget that no controller has seen. It takes the
// matching pods that are on nodes to be all there are, and healthy.
func (s *Simulator) allowedBySpec(b *budget) int {
	pods := 0
	for info := range s.nodes.Candidates(b.selector, []string{b.Namespace}) {
		if pod := info.GetPod(); pod.Namespace == b.Namespace && pod.DeletionTimestamp == nil && b.selector.Matches(labels.Set(pod.Labels)) {
			pods++
		}
	}
	// A value that does not parse counts as zero.
	if b.Spec.MaxUnavailable != nil {
		n, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, pods, true)
		return n
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, pods, true)
	return pods - n
}

// charge returns the budget that evicting a pod draws on, if any, or else why
// the API server would refuse the eviction outright.
func (all budgets) charge(pod *v1.Pod) (_ *budget, refusal string) {
	if pod.Status.Phase == v1.PodPending {
		return nil, ""
	}
	var covering []*budget
	for _, b := range all[pod.Namespace] {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, b)
		}
	}
	switch {
	case len(covering) == 0:
		return nil, ""
	case len(covering) > 1:
		return nil, fmt.Sprintf("it is under both %s and %s, so it cannot be evicted", store.IDOf(covering[0].PodDisruptionBudget), covering[1].Name)
	}
	b := covering[0]
	if b.stated && !podutil.IsPodReady(pod) && b.sparesUnready() {
		return nil, ""
	}
	if b.allowed <= 0 {
		return nil, b.refusal()
	}
	return b, ""
}

func (b *budget) sparesUnready() bool {
	return ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow ||
		b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
}

func (b *budget) refusal() string {
	refusal := fmt.Sprintf("%s allows no disruption", store.IDOf(b.PodDisruptionBudget))
	if failure := syncFailure(b.PodDisruptionBudget); failure != nil {
		refusal += ", since its controller fails: " + failure.Message
	}
	return refusal
}
