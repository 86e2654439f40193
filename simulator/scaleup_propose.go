package simulator

import (
	"cmp"
	"context"
	"slices"
)

// trimmable is about the most by which trimming divides the cost of a small plan.
const trimmable = 1.15

// mayBeat reports whether a proposal is worth following up.
func (p *planner) mayBeat(proposal, rival *outcome) bool {
	if rival == nil {
		return true
	}
	if proposal.placed != rival.placed {
		return proposal.placed > rival.placed
	}
	cost := p.costOf(proposal.basket)
	if p.isQuickToReplay(proposal.basket) {
		cost /= trimmable
	}
	return cost < rival.cost
}

// propose packs the pods, and then adds nodes until the plan holds in a replay.
// It gives up, perhaps with nil, once it cannot beat a rival.
func (p *planner) propose(ctx context.Context, how strategy, rival *outcome) (best *outcome, err error) {
	proposal, err := p.firstProposal(ctx, how)
	if err != nil {
		return nil, err
	}
	if p.options.Packed && !p.gangs && !p.spreads && !p.daemonTerms && len(p.others) == 0 {
		return proposal, nil
	}
	if !p.options.Packed && slices.ContainsFunc(p.begun, func(b basket) bool { return slices.Equal(b, proposal.basket) }) {
		return nil, nil // scoring ignores how the pods were packed
	}
	p.begun = append(p.begun, proposal.basket)
	stalled, left, boost := false, p.queue.counted, 1.0
	for p.mayBeat(proposal, rival) && (best == nil || proposal.placed > best.placed) {
		var replayed *outcome
		if replayed, proposal, err = p.replayAndPack(ctx, proposal, how); err != nil {
			return nil, err
		}
		best = better(best, replayed)
		had := replayed.basket
		added, helped := proposal.basket.nodes()-had.nodes(), proposal.placed-replayed.placed
		stalled, left = stalled || helped > left/2, helped
		stride := 1.0
		if added > 0 && stalled && !p.options.Packed {
			stride = max(boost, p.shortfall(replayed, proposal)*float64(p.existing+had.nodes())/float64(added))
			boost *= 2
		}
		for g, n := range proposal.basket {
			proposal.basket[g] = min(had[g]+int(stride*float64(n-had[g])), p.supplies[g].limit, len(p.queue.pods))
		}
		if proposal.basket.nodes() <= had.nodes() {
			break
		}
	}
	return best, nil
}

// shortfall is for when more nodes hardly help, because scoring puts small pods
// on each before the large ones come. If the empty nodes ran out at some point
// of the queue, it takes as many more in proportion to last until its end. The
// result is a fraction of the nodes that there are, and at most one.
func (p *planner) shortfall(replayed, proposal *outcome) float64 {
	first, last := 0, 0
	for position, u := range p.queue.units {
		if i := u[0]; i < p.queue.counted && !replayed.placements[i].Fits() && proposal.placements[i].Fits() {
			first, last = cmp.Or(first, position+1), position+1
		}
	}
	return min(float64(last-first)/float64(max(first, 1)), 1)
}

func (p *planner) firstProposal(ctx context.Context, how strategy) (*outcome, error) {
	fork := p.snapshot.Fork()
	defer fork.Revert()
	if _, err := p.Fit(ctx, p.others, IgnorePending(), WithoutPreemption(), WithoutReasons(), FirstFit()); err != nil {
		return nil, err
	}
	placements := make([]Placement, p.queue.counted)
	for i := range placements {
		placements[i].Pod = p.queue.pods[i]
	}
	if err := p.pack(ctx, how, placements); err != nil {
		return nil, err
	}
	return p.outcomeOf(fork, placements), nil
}

// replayAndPack replays a proposal, and proposes more for the pods left over.
func (p *planner) replayAndPack(ctx context.Context, proposal *outcome, how strategy) (replayed, next *outcome, err error) {
	fork := p.snapshot.Fork()
	defer fork.Revert()
	placements, err := p.runWith(ctx, proposal.basket, proposal.placements)
	if err != nil {
		return nil, nil, err
	}
	replayed = p.outcomeOf(fork, placements)
	if err := p.pack(ctx, how, placements); err != nil {
		return nil, nil, err
	}
	return replayed, p.outcomeOf(fork, placements), nil
}
