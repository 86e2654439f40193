package framework

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// A crowd is the pods that some soft constraints select: how many PreScore counts
// in each domain, and which are on each node, where Score counts them.
type crowd struct {
	follower
	counts sums
	onNode map[string]occupants
}

type occupants struct {
	pods []fwk.PodInfo
	odd  int // how many are terminating, or not selected by every constraint
}

func (s *spread) crowdOf(ctx context.Context, pod *v1.Pod, constraints []constraint) *crowd {
	s.f.key.Reset()
	s.f.key.Message(&probeFor(pod, constraints).Spec)
	s.f.key.Bool(len(pod.Spec.TopologySpreadConstraints) > 0) // default ones count nodes that lack a key
	s.writeSelectors(pod.Namespace, constraints)
	c, _ := s.scoring.crowds.Get(&s.f.key)
	changed, afresh := s.catchUp(&c.follower, pod.Namespace, constraints)
	if afresh {
		c.counts, c.onNode = newSums(len(constraints)), make(map[string]occupants, len(changed.came))
	}
	c.counts.apply(ctx, pod, changed, s.countForScore)
	c.move(changed.came, +1, pod.Namespace, constraints)
	c.move(changed.went, -1, pod.Namespace, constraints)
	return c
}

func (c *crowd) move(nodes []fwk.NodeInfo, delta int, namespace string, constraints []constraint) {
	for _, node := range nodes {
		name := node.Node().Name
		here := c.onNode[name]
		for _, info := range node.GetPods() {
			n := selecting(constraints, namespace, info.GetPod())
			if n == 0 {
				continue
			}
			if n < len(constraints) || info.GetPod().DeletionTimestamp != nil {
				here.odd += delta
			}
			if delta > 0 {
				here.pods = append(here.pods, info)
			} else {
				i := slices.Index(here.pods, info)
				here.pods = slices.Delete(here.pods, i, i+1)
			}
		}
		if c.onNode[name] = here; len(here.pods) == 0 {
			delete(c.onNode, name)
		}
	}
}

// countForScore is the counter of PreScore, which has passed the pod once already.
func (s *spread) countForScore(ctx context.Context, pod *v1.Pod, nodes []fwk.NodeInfo) []map[string]int {
	var scratch state
	s.lister.list = nodes
	s.plugin.PreScore(ctx, &scratch, pod, nodes)
	counted := spreadStateIn(&scratch, spreadScoreKey).scoreCounts()
	counts := newSums(len(counted))
	for i := range counted {
		for domain, n := range counted[i] {
			counts[i][domain] = int(*n)
		}
	}
	return counts
}
