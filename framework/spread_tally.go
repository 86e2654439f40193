package framework

import (
	"context"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
)

// A spreadTally is the number of matching pods in each domain that has any. The
// plugin reads a missing domain as zero. It also counts the domains against
// minDomains, but if leaving one out makes them too few, the minimum is zero anyway.
type spreadTally struct {
	follower
	counts sums
	floors []int // no domain with pods has fewer
}

// tallyOf must follow censusOf, whose key it extends.
func (s *spread) tallyOf(ctx context.Context, pod *v1.Pod, constraints []constraint) *spreadTally {
	s.writeSelectors(pod.Namespace, constraints)
	t, _ := s.tallies.Get(&s.f.key)
	changed, afresh := s.catchUp(&t.follower, pod.Namespace, constraints)
	if afresh {
		t.counts = newSums(len(constraints))
	}
	occupied := t.counts.sizes()
	t.counts.apply(ctx, pod, changed, s.count)
	// Only pods that go, or a domain's first pod, can lower a floor.
	if afresh || len(changed.went) > 0 || !slices.Equal(occupied, t.counts.sizes()) {
		t.floors = make([]int, len(constraints))
	}
	return t
}

type domainCount struct {
	domain string
	count  int
}

// twoSmallest returns the two domains with the fewest pods. It stops as soon as
// it has two that no other can beat.
func (t *spreadTally) twoSmallest(constraint int, domains map[string]int) [2]domainCount {
	counts, floor := t.counts[constraint], t.floors[constraint]
	if len(counts) < len(domains) {
		floor = 0
	}
	smallest := [2]domainCount{{count: math.MaxInt32}, {count: math.MaxInt32}}
	for domain := range domains {
		switch d := (domainCount{domain, counts[domain]}); {
		case d.count < smallest[0].count:
			smallest = [2]domainCount{d, smallest[0]}
		case d.count < smallest[1].count:
			smallest[1] = d
		}
		if smallest[1].count <= floor {
			break
		}
	}
	if len(counts) == len(domains) && len(counts) > 0 {
		t.floors[constraint] = smallest[0].count
	}
	return smallest
}
