package simulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// ConsolidateOptions changes how Consolidate plans.
type ConsolidateOptions struct {
	// Cost, if set, prices a node. Of nodes that are equally used, the dearer
	// goes first.
	Cost     func(*v1.Node) float64
	Progress Progress
}

// Consolidation is a set of nodes that can all be removed together.
type Consolidation struct {
	Removable []string
	// Pods are those on the removable nodes, and where each can go.
	Pods []Move
	// Kept are the other nodes.
	Kept []Kept
	// Freed is the allocatable of the removable nodes, and Saving their cost.
	Freed  v1.ResourceList
	Saving float64
	// Changes carry the plan out: pass them to Snapshot.Apply.
	Changes []snapshot.Change
}

// Kept is a node that stays, and why.
type Kept struct{ Node, Message string }

// Consolidate looks for nodes to remove, the least used first, and packs their
// pods onto the rest. The pods must be free to go, as for Drain. It also honours
// Cluster Autoscaler's safe-to-evict and scale-down-disabled and Karpenter's
// do-not-disrupt, and keeps control-plane nodes.
func (s *Simulator) Consolidate(ctx context.Context, options ConsolidateOptions) (*Consolidation, error) {
	if options.Cost == nil {
		options.Cost = func(*v1.Node) float64 { return 0 }
	}
	c := &consolidator{mover: s.newMover(), options: options, kept: map[string]string{}, moved: map[store.Key]*eviction{}}
	if err := c.choose(ctx); err != nil {
		return nil, err
	}
	for {
		if plan, err := c.confirm(ctx); plan != nil || err != nil {
			return plan, err
		}
	}
}

type consolidator struct {
	*mover
	options ConsolidateOptions
	chosen  []candidate
	kept    map[string]string
	moved   map[store.Key]*eviction // by the name of the latest replacement
	spares  nodes.Mirror[spare]
	cursor  int // the slot that is being filled
}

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
		why := whyNodeStays(node)
		for _, pod := range c.evictable(node.Name) {
			e, refusal := &eviction{Move: Move{Pod: pod}}, whyPodStays(pod)
			if refusal == "" {
				e.budget, refusal = c.budgets.charge(pod)
			}
			if refusal != "" && why == "" {
				why = cannotMove(pod, refusal)
			}
			next.evictions = append(next.evictions, e)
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

// confirm drains the chosen nodes all together, each pod straight to where it
// ended up. If a pod then has no place, it keeps that node and returns nil.
func (c *consolidator) confirm(ctx context.Context) (*Consolidation, error) {
	fork := c.snapshot.Fork()
	defer fork.Revert()
	slices.SortFunc(c.chosen, func(a, b candidate) int { return store.Compare(a.node, b.node) })
	var evictions []*eviction
	for _, candidate := range c.chosen {
		if err := c.cordon(candidate.node.Name); err != nil {
			return nil, err
		}
		for _, e := range candidate.evictions {
			e.Move, e.held = Move{Pod: e.Pod}, false
			evictions = append(evictions, e)
		}
	}
	o := placeOptions{search: framework.Search{FirstFit: true}, noPreemption: true, progress: c.options.Progress}
	if err := c.moveInWaves(ctx, evictions, false, &o); err != nil {
		return nil, err
	}
	// A pod that is only held up may move once the culprit's node stays.
	blocks := func(e *eviction) bool { return e.Blocked != nil && !e.held }
	if !slices.ContainsFunc(evictions, blocks) {
		blocks = func(e *eviction) bool { return e.Blocked != nil }
	}
	before := len(c.chosen)
	c.chosen = slices.DeleteFunc(c.chosen, func(candidate candidate) bool {
		i := slices.IndexFunc(candidate.evictions, blocks)
		if i >= 0 {
			c.kept[candidate.node.Name] = cannotMove(candidate.evictions[i].Pod, candidate.evictions[i].Blocked.Message)
		}
		return i >= 0
	})
	if len(c.chosen) < before {
		return nil, nil
	}
	if err := c.removeNodes(); err != nil {
		return nil, err
	}
	return c.report(evictions, fork.Changes()), nil
}

func (c *consolidator) report(evictions []*eviction, changes []snapshot.Change) *Consolidation {
	plan := &Consolidation{Changes: changes}
	for _, candidate := range c.chosen {
		plan.Removable = append(plan.Removable, candidate.node.Name)
		plan.Freed = quota.Add(plan.Freed, candidate.node.Status.Allocatable)
		plan.Saving += c.options.Cost(candidate.node)
	}
	for _, e := range evictions {
		plan.Pods = append(plan.Pods, e.Move)
	}
	for node, message := range c.kept {
		plan.Kept = append(plan.Kept, Kept{node, message})
	}
	slices.SortFunc(plan.Kept, func(a, b Kept) int { return cmp.Compare(a.Node, b.Node) })
	return plan
}
