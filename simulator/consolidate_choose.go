package simulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
)

// A candidate is a node whose own pods are all free to go.
type candidate struct {
	node      *v1.Node
	use       float64
	evictions []*eviction
}

func (c *consolidator) candidates() (list []candidate) {
	for _, info := range slices.Backward(c.nodes.Infos()) { // the first nodes are filled first
		node := info.Node()
		next := candidate{node: node, use: max(
			float64(info.Requested.MilliCPU)/float64(max(info.Allocatable.MilliCPU, 1)),
			float64(info.Requested.Memory)/float64(max(info.Allocatable.Memory, 1)),
		)}
		for _, pod := range c.evictable(node.Name) {
			e, refusal := &eviction{Move: Move{Pod: pod}}, whyPodStays(pod)
			if refusal == "" {
				refusal = c.budgets.charge(e)
			}
			e.block(refusal)
			next.evictions = append(next.evictions, e)
		}
		blockOverBudget(next.evictions)
		why := whyNodeStays(node)
		for _, e := range next.evictions {
			if e.Blocked != nil && why == "" {
				why = cannotMove(e.Pod, e.Blocked.Message)
			}
		}
		if why != "" {
			c.kept[node.Name] = why
		} else {
			list = append(list, next)
		}
	}
	slices.SortStableFunc(list, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.use, b.use), cmp.Compare(c.options.Cost(b.node), c.options.Cost(a.node)))
	})
	return list
}

func cannotMove(pod *v1.Pod, why string) string {
	return fmt.Sprintf("pod %s cannot move: %s", keyOf(pod), why)
}

// choose empties one candidate after another. Each stays cordoned, as it would
// while all of them are drained.
func (c *consolidator) choose(ctx context.Context) error {
	fork := c.snapshot.Fork()
	defer fork.Revert()
	candidates := c.candidates()
	if _, err := c.Fit(ctx, nil, FirstFit(), WithoutPreemption()); err != nil {
		return err
	}
	for i, candidate := range candidates {
		why, err := c.empty(ctx, candidate)
		if err != nil {
			return err
		}
		if why != "" {
			c.kept[candidate.node.Name] = why
		} else {
			c.chosen = append(c.chosen, candidate)
		}
		c.options.Progress.report("trying nodes", i+1, len(candidates))
	}
	return nil
}

// empty moves every pod off a node, or else none, and then says why not.
func (c *consolidator) empty(ctx context.Context, candidate candidate) (why string, err error) {
	fork := c.snapshot.Fork()
	defer fork.Revert()
	for _, e := range candidate.evictions {
		c.moved[keyOf(e.Pod)] = e
	}
	if err := c.cordon(candidate.node.Name); err != nil {
		return "", err
	}
	// These include the pods that earlier steps have moved here.
	pods := c.evictable(candidate.node.Name)
	steps := make([]eviction, len(pods))
	for i, pod := range pods {
		step := &steps[i]
		step.Pod = pod
		if err := c.move(ctx, step); err != nil {
			return "", err
		}
		if original := c.moved[keyOf(pod)]; step.Blocked != nil && original != nil && original.Pod != pod {
			return fmt.Sprintf("it takes pod %s from node %s", keyOf(original.Pod), original.Pod.Spec.NodeName), nil
		} else if step.Blocked != nil {
			return cannotMove(pod, step.Blocked.Message), nil
		}
	}
	for _, step := range steps {
		if original := c.moved[keyOf(step.Pod)]; original != nil {
			delete(c.moved, keyOf(step.Pod))
			original.hint, c.moved[keyOf(step.replacement.Pod)] = step.Node, original
		}
	}
	return "", fork.Commit()
}

// spare is the CPU, memory and pods that a node has left.
type spare struct{ milliCPU, memory, pods int64 }

func (c *consolidator) spareOn(node *framework.NodeInfo) spare {
	if c.leaving.Has(node.Node().Name) {
		return spare{}
	}
	return spare{
		milliCPU: max(node.Allocatable.MilliCPU-node.Requested.MilliCPU, 0),
		memory:   max(node.Allocatable.Memory-node.Requested.Memory, 0),
		pods:     int64(node.Allocatable.AllowedPodNumber - len(node.Pods)),
	}
}

// move puts a pod on the node that is being filled, or the next that takes it.
// Soon most nodes are full or leaving, and a plan may pass over any node it
// likes, so the plugins are asked only about those with room.
func (c *consolidator) move(ctx context.Context, e *eviction) error {
	if err := c.evict(e); err != nil || e.Blocked != nil {
		return err
	}
	pod := e.replacement.Pod
	request := c.nodes.PodInfo(pod).CalculateResource().Resource
	milliCPU, memory, spares := request.GetMilliCPU(), request.GetMemory(), c.spares.Of(c.nodes, c.spareOn)
	search := framework.Search{FirstFit: true, AcceptAt: func(slot int) bool {
		s := &spares[slot]
		return s.pods > 0 && s.milliCPU >= milliCPU && s.memory >= memory
	}}
	c.nodes.Cursor = c.cursor
	cycle, placement, err := c.try(ctx, pod, search)
	switch {
	case err != nil:
	case placement.Fits():
		e.Node = placement.Node
		c.cursor, _ = c.nodes.Slot(e.Node)
	case placement.Rejection != nil:
		e.Blocked = placement.Rejection
	default:
		if e.Blocked, err = cycle.Diagnose(search); err == nil && len(e.Blocked.Reasons) == 0 {
			e.block("no node that stays has room for it")
		} else if err == nil {
			e.block("of the nodes with room, " + e.Blocked.Message)
		}
	}
	return err
}
