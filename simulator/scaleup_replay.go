package simulator

import (
	"cmp"
	"context"
	"slices"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
)

// An outcome is what becomes of the counted pods with a basket of nodes.
type outcome struct {
	basket     basket
	cost       float64
	placements []Placement
	placed     int
	changes    []snapshot.Change
}

func (p *planner) outcomeOf(fork *snapshot.Fork, placements []Placement) *outcome {
	o := &outcome{basket: slices.Clone(p.bought), cost: p.costOf(p.bought), placements: slices.Clone(placements)}
	o.changes = append(fork.Changes(), p.sketched...)
	for _, placement := range placements {
		if placement.Fits() {
			o.placed++
		}
	}
	return o
}

// better returns the outcome that places more, or costs less, or has fewer nodes.
func better(a, b *outcome) *outcome {
	if a == nil || b != nil && cmp.Or(cmp.Compare(a.placed, b.placed), cmp.Compare(b.cost, a.cost), cmp.Compare(b.basket.nodes(), a.basket.nodes())) < 0 {
		return b
	}
	return a
}

// replay returns the outcome of a basket, at the cost of some effort.
func (p *planner) replay(ctx context.Context, b basket, proposed []Placement) (*outcome, error) {
	p.effort -= p.replayEffort(b)
	fork := p.snapshot.Fork()
	defer fork.Revert()
	placements, err := p.runWith(ctx, b, proposed)
	if err != nil {
		return nil, err
	}
	return p.outcomeOf(fork, placements), nil
}

// runWith adds a basket's nodes and runs the queue. In a packed plan, each pod
// tries the node that was proposed for it first.
func (p *planner) runWith(ctx context.Context, b basket, proposed []Placement) ([]Placement, error) {
	if err := p.stock(ctx, b); err != nil {
		return nil, err
	}
	q := *p.queue
	o := placeOptions{noPreemption: true, noReasons: true, progress: p.options.Progress}
	if p.options.Packed {
		o.search = framework.Search{FirstFit: true, InOrder: true}
		q.hints = make([]string, len(q.pods))
		for i, placement := range proposed {
			q.hints[i] = placement.Node
		}
	}
	result, err := q.run(ctx, &o)
	if err != nil {
		return nil, err
	}
	return result.Pods, nil
}
