package framework

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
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

// A counter returns what the plugin counts on nodes, for each constraint.
type counter func(context.Context, *v1.Pod, []fwk.NodeInfo) []map[string]int

func (s sums) apply(ctx context.Context, pod *v1.Pod, c changes, count counter) {
	if len(c.came) > 0 {
		s.add(count(ctx, pod, c.came), +1)
	}
	if len(c.went) > 0 {
		s.add(count(ctx, pod, c.went), -1)
	}
}

// writeSelectors adds to the framework's scratch key which pods the constraints count.
func (s *spread) writeSelectors(namespace string, constraints []constraint) {
	s.f.key.String(namespace)
	for _, c := range constraints {
		s.f.key.String(c.selectorText)
		s.f.key.Bool(c.selector.Empty())
	}
}

// catchUp returns the pods that constraints may count and that have come or gone
// since a follower last asked. If afresh, it must start over, and they are all there are.
func (s *spread) catchUp(f *follower, namespace string, constraints []constraint) (changed changes, afresh bool) {
	events, ok := f.catchUp(s.f.nodes)
	if !ok {
		matches := s.matches(namespace, constraints)
		f.cost = matches.pods
		return changes{came: matches.list}, true
	}
	for _, event := range events {
		event.EachPod(func(node *NodeInfo, info fwk.PodInfo, delta int) {
			if selecting(constraints, namespace, info.GetPod()) > 0 {
				changed.note(node, []fwk.PodInfo{info}, delta)
				f.cost += delta
			}
		})
	}
	return changed, false
}

// selecting returns how many of the constraints select a pod.
func selecting(constraints []constraint, namespace string, pod *v1.Pod) (n int) {
	for _, c := range constraints {
		if pod.Namespace == namespace && !c.selector.Empty() && c.selector.Matches(labels.Set(pod.Labels)) {
			n++
		}
	}
	return n
}
