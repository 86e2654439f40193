package framework

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"

	"github.com/kube-whatif/whatif/internal/store"
)

// choose lets the scheduler pick a candidate. Its last criterion is the latest
// start time, after which map order decides. Real start times are whole seconds,
// so a few nanoseconds more for earlier node names settle it instead.
func (c *Cycle) choose(evictions []*eviction) *Preemption {
	slices.SortFunc(evictions, func(a, b *eviction) int { return cmp.Compare(b.Node, a.Node) })
	candidates := make([]preemption.Candidate, len(evictions))
	for rank, e := range evictions {
		for i, victim := range e.Preemption.Victims {
			e.ranked.Pods[i].Status.StartTime.Time = startOf(victim).Add(time.Duration(rank))
		}
		candidates[rank] = e
	}
	chosen := c.profile.preemption.Evaluator.SelectCandidate(c.ctx, candidates).Name()
	e := evictions[slices.IndexFunc(evictions, func(e *eviction) bool { return e.Node == chosen })]
	return &Preemption{Node: chosen, Victims: slices.Clone(e.Preemption.Victims)}
}

// notStarted stands in for the clock, which the scheduler reads for a pod that
// has no start time.
var notStarted = &metav1.Time{Time: time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)}

func startOf(pod *v1.Pod) *metav1.Time { return cmp.Or(pod.Status.StartTime, notStarted) }

type clockless struct{ preemption.Victim }

func (v clockless) EarliestStartTime() *metav1.Time {
	earliest := notStarted
	for _, pod := range v.Pods() {
		if start := startOf(pod.GetPod()); start.Before(earliest) {
			earliest = start
		}
	}
	return earliest
}

// moreImportant is the scheduler's order of victims, with ties broken by name.
func moreImportant(a, b preemption.Victim) bool {
	if a.Priority() != b.Priority() {
		return preemption.MoreImportantVictim(a, b)
	}
	if preemption.MoreImportantVictim(clockless{a}, clockless{b}) {
		return true
	}
	return !preemption.MoreImportantVictim(clockless{b}, clockless{a}) &&
		store.Compare(a.Pods()[0].GetPod(), b.Pods()[0].GetPod()) < 0
}
