package simulator

import (
	"context"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/snapshot"
)

// ScaleUpOptions changes how ScaleUp plans.
type ScaleUpOptions struct {
	// Packed plans for pods that are packed tightly. By default the plan holds
	// under the scheduler's own scoring, which spreads pods and can need more.
	Packed   bool
	Progress Progress
}

// ScaleUpPlan is the nodes to add for some pods.
type ScaleUpPlan struct {
	// Pods has a placement for each pod, in the order given.
	Pods     []Placement
	NewNodes []NewNode
	// Cost is that of the new nodes, or nil if the groups have no costs.
	Cost *float64
	// Unhelped says, for each pod that is left out, what rules out each group.
	Unhelped []Unhelped
	// Changes carry the plan out: pass them to Snapshot.Apply.
	Changes []snapshot.Change
}

// NewNode is a node that a plan adds.
type NewNode struct {
	Node  *v1.Node
	Group string
}

// Unhelped is a pod for which no group can add a node.
type Unhelped struct {
	Pod    *v1.Pod
	Groups []GroupReason
}

// GroupReason is why a new node of one group is no help.
type GroupReason struct{ Group, Message string }

// Unplaced returns the placements of the pods that do not fit even so.
func (p *ScaleUpPlan) Unplaced() []Placement { return unplaced(p.Pods) }

// ScaleUp plans which nodes to add for pods, from all groups at once. It places
// as many of them as it can, and then spends least. Existing room comes first
// and nobody is preempted. The snapshot's other pending pods compete for room,
// but no node is added for them.
//
// A plan always holds, but finding the cheapest is NP-hard. Small problems are
// searched, and large ones packed greedily and then trimmed.
func (s *Simulator) ScaleUp(ctx context.Context, pods []*v1.Pod, groups []*nodegroup.NodeGroup, options ScaleUpOptions) (*ScaleUpPlan, error) {
	if err := nodegroup.Validate(groups); err != nil {
		return nil, err
	}
	all, err := s.withPending(pods, false)
	if err != nil {
		return nil, err
	}
	q, err := s.newQueue(all, len(pods))
	if err != nil {
		return nil, err
	}
	p, err := newPlanner(ctx, q, groups, options)
	if err != nil {
		return nil, err
	}
	best, err := p.plan(ctx)
	// Nodes were sized for gangs that cannot start. Plan again without some
	// of them, which may leave enough for the others.
	for err == nil && p.dropGangs(best) {
		best, err = p.plan(ctx)
	}
	if err != nil {
		return nil, err
	}
	return p.report(ctx, best)
}
