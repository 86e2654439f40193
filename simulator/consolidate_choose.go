package simulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/framework"
)

// A candidate is a node whose own pods are all free to go.
type candidate struct {
	node      *v1.Node
	use       float64
	worth     float64 // what it saves for the load that must move
	evictions []*eviction
}

func (c *consolidator) candidates() (list []candidate) {
	for _, info := range slices.Backward(c.nodes.Infos()) { // the first nodes are filled first
		node := info.Node()
		next := candidate{node: node, use: max(
			float64(info.Requested.MilliCPU)/float64(max(info.Allocatable.MilliCPU, 1)),
			float64(info.Requested.Memory)/float64(max(info.Allocatable.Memory, 1)),
		)}
		if cost := c.options.Cost(node); cost > 0 {
			next.worth = cost / loadOn(info)
		}
		for _, pod := range c.snapshot.PodsOn(node.Name) {
			// Karpenter heeds its mark on DaemonSet and mirror pods too. Cluster
			// Autoscaler does not heed its own there.
			if ending(pod) || partOfNode(pod) && !undisruptable(pod) {
				continue
			}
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
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.use, b.use))
	})
	return list
}

// loadOn weighs the pods that must move off a node, with 8 GiB as one core. It
// is never zero, so that of two empty nodes the dearer is worth more.
func loadOn(node *framework.NodeInfo) float64 {
	var milliCPU, memory int64
	for _, info := range node.Pods {
		if !skipped(info.GetPod()) {
			request := info.CalculateResource().Resource
			milliCPU, memory = milliCPU+request.GetMilliCPU(), memory+request.GetMemory()
		}
	}
	return float64(max(milliCPU, 1))/1000 + float64(memory)/(8<<30)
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
	var waiting []*eviction // perhaps for a pod that has yet to move
	for i, pod := range pods {
		step := &steps[i]
		step.Pod = pod
		if err := c.evict(step); err != nil {
			return "", err
		} else if step.Blocked != nil {
			return c.blame(step), nil
		}
		if err := c.settle(ctx, step); err != nil {
			return "", err
		}
		if step.Blocked != nil {
			if len(fwk.GetPodAffinityTerms(step.replacement.Pod.Spec.Affinity)) == 0 {
				return c.blame(step), nil
			}
			waiting = append(waiting, step)
		}
	}
	if stuck, err := c.retry(ctx, waiting); err != nil {
		return "", err
	} else if stuck != nil {
		return c.blame(stuck), nil
	}
	for _, step := range steps {
		if original := c.moved[keyOf(step.Pod)]; original != nil {
			delete(c.moved, keyOf(step.Pod))
			original.hint, c.moved[keyOf(step.replacement.Pod)] = step.Node, original
		}
	}
	return "", fork.Commit()
}

// retry settles pods for as long as any finds a node, and returns one that is left.
func (c *consolidator) retry(ctx context.Context, waiting []*eviction) (*eviction, error) {
	for len(waiting) > 0 {
		for _, step := range waiting {
			if err := c.settle(ctx, step); err != nil {
				return nil, err
			}
		}
		before := len(waiting)
		if waiting = slices.DeleteFunc(waiting, func(e *eviction) bool { return e.Blocked == nil }); len(waiting) == before {
			return waiting[0], nil
		}
	}
	return nil, nil
}

// blame says why a blocked step keeps its node.
func (c *consolidator) blame(step *eviction) string {
	if original := c.moved[keyOf(step.Pod)]; original != nil && original.Pod != step.Pod {
		return fmt.Sprintf("it takes pod %s from node %s", keyOf(original.Pod), original.Pod.Spec.NodeName)
	}
	return cannotMove(step.Pod, step.Blocked.Message)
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

// settle puts a replacement on the node that is being filled, or the next that
// takes it. Soon most nodes are full or leaving, and a plan may pass over any
// node it likes, so the plugins are asked only about those with room.
func (c *consolidator) settle(ctx context.Context, e *eviction) error {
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
		e.Node, e.Blocked = placement.Node, nil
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
