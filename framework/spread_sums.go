package framework

import (
	"context"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
)

// sums holds a positive number for some domains of each constraint.
type sums []map[string]int

func newSums(constraints int) sums {
	s := make(sums, constraints)
	for i := range s {
		s[i] = map[string]int{}
	}
	return s
}

func (s sums) add(terms []map[string]int, sign int) {
	for i := range terms {
		for domain, n := range terms[i] {
			if s[i][domain] += sign * n; s[i][domain] == 0 {
				delete(s[i], domain)
			}
		}
	}
}

func (s sums) sizes() []int {
	sizes := make([]int, len(s))
	for i := range s {
		sizes[i] = len(s[i])
	}
	return sizes
}

// changes sorts thin nodes into those that came and those that went.
type changes struct{ came, went []fwk.NodeInfo }

func (c *changes) note(node *NodeInfo, pods []fwk.PodInfo, delta int) {
	if thin := (&thinNode{node, pods}); delta > 0 {
		c.came = append(c.came, thin)
	} else {
		c.went = append(c.went, thin)
	}
}

func (s *spread) apply(ctx context.Context, pod *v1.Pod, c changes, to sums) {
	if len(c.came) > 0 {
		to.add(s.count(ctx, pod, c.came), +1)
	}
	if len(c.went) > 0 {
		to.add(s.count(ctx, pod, c.went), -1)
	}
}

// A census is the number of eligible nodes in each domain. All pods that agree
// on which nodes are eligible share one, whatever they select.
//
// The plugin takes it: each node is shown with one marker pod, and the probe's
// constraints select the marker.
type census struct {
	follower
	domains sums
}

var marker = []fwk.PodInfo{&framework.PodInfo{Pod: &v1.Pod{
	ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"marker": ""}},
}}}

func probeFor(pod *v1.Pod, constraints []constraint) *v1.Pod {
	probe := &v1.Pod{Spec: v1.PodSpec{NodeSelector: pod.Spec.NodeSelector}}
	if pod.Spec.Affinity != nil && pod.Spec.Affinity.NodeAffinity != nil {
		required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		probe.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
	for _, c := range constraints {
		if c.taintsPolicy == v1.NodeInclusionPolicyHonor {
			probe.Spec.Tolerations = pod.Spec.Tolerations
		}
		probe.Spec.TopologySpreadConstraints = append(probe.Spec.TopologySpreadConstraints, v1.TopologySpreadConstraint{
			TopologyKey:        c.topologyKey,
			WhenUnsatisfiable:  v1.DoNotSchedule,
			LabelSelector:      &metav1.LabelSelector{MatchLabels: marker[0].GetPod().Labels},
			NodeAffinityPolicy: &c.affinityPolicy,
			NodeTaintsPolicy:   &c.taintsPolicy,
		})
	}
	return probe
}

// censusOf leaves the census's key in the framework's scratch key.
func (s *spread) censusOf(ctx context.Context, pod *v1.Pod, constraints []constraint) sums {
	probe := probeFor(pod, constraints)
	s.f.key.Reset()
	s.f.key.Message(&probe.Spec)
	c, _ := s.censuses.Get(&s.f.key)

	var changed changes
	events, ok := c.catchUp(s.f.nodes)
	if ok {
		for _, event := range events {
			event.EachNode(func(node *NodeInfo, delta int) { changed.note(node, marker, delta) })
		}
	} else {
		c.domains, c.cost = newSums(len(constraints)), s.f.nodes.Len()
		for _, node := range s.f.nodes.Infos() {
			changed.note(node, marker, +1)
		}
	}
	s.apply(ctx, probe, changed, c.domains)
	return c.domains
}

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
	s.f.key.String(pod.Namespace)
	for _, c := range constraints {
		s.f.key.String(c.selectorText)
		s.f.key.Bool(c.selector.Empty())
	}
	t, _ := s.tallies.Get(&s.f.key)

	var changed changes
	events, ok := t.catchUp(s.f.nodes)
	if ok {
		changed = relevant(events, pod.Namespace, constraints)
		t.cost += len(changed.came) - len(changed.went)
	} else {
		matches := s.matches(pod.Namespace, constraints)
		t.counts, t.cost, changed.came = newSums(len(constraints)), matches.pods, matches.list
	}
	occupied := t.counts.sizes()
	s.apply(ctx, pod, changed, t.counts)
	// Only pods that go, or a domain's first pod, can lower a floor.
	if !ok || len(changed.went) > 0 || !slices.Equal(occupied, t.counts.sizes()) {
		t.floors = make([]int, len(constraints))
	}
	return t
}

// relevant returns the pods in events that a constraint may count.
func relevant(events []nodes.Event, namespace string, constraints []constraint) (changed changes) {
	for _, event := range events {
		event.EachPod(func(node *NodeInfo, info fwk.PodInfo, delta int) {
			pod := info.GetPod()
			if pod.Namespace == namespace &&
				slices.ContainsFunc(constraints, func(c constraint) bool { return c.selector.Matches(labels.Set(pod.Labels)) }) {
				changed.note(node, []fwk.PodInfo{info}, delta)
			}
		})
	}
	return changed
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
