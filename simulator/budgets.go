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
	allowed  int  // below zero if it is short of healthy pods
	met      bool // it wants some healthy pods, and has them
	stated   bool // by a controller, in its status
}

// budgets holds them by namespace.
type budgets map[string][]*budget

func (s *Simulator) budgets() budgets {
	all, pending := budgets{}, map[string][]*v1.Pod{}
	for _, pod := range s.snapshot.Pending() {
		pending[pod.Namespace] = append(pending[pod.Namespace], pod)
	}
	for _, pdb := range snapshot.List[*policyv1.PodDisruptionBudget](s.snapshot) {
		selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
		if err != nil {
			continue // the API server ignores it too
		}
		b := &budget{PodDisruptionBudget: pdb, selector: selector, stated: hasVerdict(pdb)}
		healthy, desired := int(pdb.Status.CurrentHealthy), int(pdb.Status.DesiredHealthy)
		if !b.stated {
			healthy, desired = s.healthBySpec(b, pending[pdb.Namespace])
			b.allowed = healthy - desired
		} else if b.allowed = int(pdb.Status.DisruptionsAllowed); b.allowed == 0 {
			b.allowed = min(0, healthy-desired)
		}
		b.met = desired > 0 && healthy >= desired
		all[pdb.Namespace] = append(all[pdb.Namespace], b)
	}
	return all
}

// hasVerdict reports whether a budget's status says what it allows.
func hasVerdict(pdb *policyv1.PodDisruptionBudget) bool {
	status := &pdb.Status
	if frozen(pdb) {
		return true
	}
	return status.ObservedGeneration >= pdb.Generation &&
		(status.ObservedGeneration > 0 || status.ExpectedPods > 0 || status.DisruptionsAllowed > 0)
}

// frozen reports whether a budget allows no more however many pods are healthy.
func frozen(pdb *policyv1.PodDisruptionBudget) bool {
	return pdb.Spec.MinAvailable == nil && pdb.Spec.MaxUnavailable == nil || syncFailure(pdb) != nil
}

// syncFailure returns why the controller cannot work a budget out, as when its pods
// are a Job's, or nil. It then allows nothing, and leaves the generation unobserved.
func syncFailure(pdb *policyv1.PodDisruptionBudget) *metav1.Condition {
	if c := meta.FindStatusCondition(pdb.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
		return c
	}
	return nil
}

// healthBySpec is for a budget that no controller has seen. It takes the
// matching pods, on nodes or pending, to be all that are expected.
func (s *Simulator) healthBySpec(b *budget, pending []*v1.Pod) (healthy, desired int) {
	counts := func(pod *v1.Pod) bool {
		return pod.Namespace == b.Namespace && pod.DeletionTimestamp == nil && b.selector.Matches(labels.Set(pod.Labels))
	}
	expected := 0
	for info := range s.nodes.Candidates(b.selector, []string{b.Namespace}) {
		if pod := info.GetPod(); counts(pod) {
			if expected++; !unready(pod) {
				healthy++
			}
		}
	}
	for _, pod := range pending {
		if counts(pod) {
			expected++
		}
	}
	// A value that does not parse counts as zero.
	if b.Spec.MaxUnavailable != nil {
		n, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, expected, true)
		return healthy, max(0, expected-n)
	}
	desired, _ = intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, expected, true)
	return healthy, desired
}

// unready is false for a pod that states no conditions, as one written by hand.
func unready(pod *v1.Pod) bool {
	return len(pod.Status.Conditions) > 0 && !podutil.IsPodReady(pod)
}

// charge notes which budget an eviction draws on or adds to, if any, or else
// returns why the API server would always refuse it.
func (all budgets) charge(e *eviction) (refusal string) {
	pod := e.Pod
	var covering []*budget
	for _, b := range all[pod.Namespace] {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, b)
		}
	}
	if len(covering) == 0 {
		return ""
	}
	b := covering[0]
	switch {
	case pod.Status.Phase == v1.PodPending: // no budget guards it
	case len(covering) > 1:
		return fmt.Sprintf("it is under both %s and %s, so it cannot be evicted", store.IDOf(b.PodDisruptionBudget), covering[1].Name)
	case !b.spares(pod):
		e.budget = b
		return ""
	}
	if unready(pod) && !e.Deleted && !frozen(b.PodDisruptionBudget) {
		e.heals = b
	}
	return ""
}

// spares reports whether a pod may go without drawing on the budget.
func (b *budget) spares(pod *v1.Pod) bool {
	unhealthy := unready(pod) || b.stated && !podutil.IsPodReady(pod)
	return unhealthy && (b.met || ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow)
}

// blockOverBudget blocks the evictions whose budget would allow nothing even
// with the unready pods among them replaced.
func blockOverBudget(evictions []*eviction) {
	healed := map[*budget]int{}
	for _, e := range evictions {
		if e.heals != nil {
			healed[e.heals]++
		}
	}
	for _, e := range evictions {
		if b := e.budget; b != nil && b.allowed+healed[b] <= 0 {
			e.block(b.refusal())
		}
	}
}

func (b *budget) refusal() string {
	refusal := fmt.Sprintf("%s allows no disruption", store.IDOf(b.PodDisruptionBudget))
	if failure := syncFailure(b.PodDisruptionBudget); failure != nil {
		refusal += ", since its controller fails: " + failure.Message
	}
	return refusal
}
