package framework

import (
	"context"

	v1 "k8s.io/api/core/v1"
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

func (s *spread) apply(ctx context.Context, pod *v1.Pod, c changes, to sums) {
	if len(c.came) > 0 {
		to.add(s.count(ctx, pod, c.came), +1)
	}
	if len(c.went) > 0 {
		to.add(s.count(ctx, pod, c.went), -1)
	}
}
