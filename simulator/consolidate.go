package simulator

import (
	"cmp"
	"context"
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
	// Cost, if set, prices a node. The nodes that save most for the load that
	// must move are then tried first, in place of the least used.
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
