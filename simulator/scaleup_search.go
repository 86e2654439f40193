package simulator

import (
	"cmp"
	"context"
	"slices"
)

// Effort is counted in first-fit placements rather than time, so that a plan is
// the same on every machine.
const (
	maxEffort        = 50_000
	maxArrangeEffort = 2_000 // on one basket
	maxSearchedPods  = 48
	maxBaskets       = 50_000
)

func (p *planner) replayEffort(b basket) int {
	perPod := 1
	if !p.options.Packed {
		perPod += min(p.existing+b.nodes(), 1000) / 100
	}
	return perPod*len(p.queue.pods) + 2*b.nodes()
}

// isQuickToReplay reports whether the effort lasts for dozens of a basket's replays.
func (p *planner) isQuickToReplay(b basket) bool { return p.replayEffort(b) <= maxEffort/16 }

// search tries every basket that could beat best, the cheapest first, if the
// problem is small and for as long as the effort lasts.
func (p *planner) search(ctx context.Context, best *outcome) (*outcome, error) {
	if p.queue.counted > maxSearchedPods {
		return best, nil
	}
	p.effort = maxEffort
	bound := p.newBound(best)
	for _, b := range p.baskets(best, bound) {
		if p.effort <= 0 {
			break
		}
		needed := best.placed
		if p.costOf(b) >= best.cost {
			needed++
		}
		if bound.mayPlace(b) < needed {
			continue
		}
		var proposed []Placement
		var err error
		if p.options.Packed {
			if proposed, err = p.arrange(ctx, b, bound.hopeful-needed); err != nil {
				return nil, err
			} else if proposed == nil {
				continue
			}
		}
		o, err := p.replay(ctx, b, proposed)
		if err != nil {
			return nil, err
		}
		if p.used(o).nodes() == b.nodes() {
			best = better(best, o)
		}
	}
	return best, ctx.Err()
}

// baskets returns those that may beat an outcome, by cost, or none if too many.
func (p *planner) baskets(best *outcome, bound *bound) (all []basket) {
	current := make(basket, len(p.supplies))
	var extend func(g int)
	extend = func(g int) {
		if g == len(current) {
			all = append(all, slices.Clone(current))
			return
		}
		useful := slices.ContainsFunc(p.demands, func(d *demand) bool { return d.suits[g] })
		for len(all) <= maxBaskets && current.nodes() <= bound.hopeful && current[g] <= p.supplies[g].limit &&
			(best.placed < bound.hopeful || p.costOf(current) < best.cost) {
			if extend(g + 1); !useful {
				break
			}
			current[g]++
		}
		current[g] = 0
	}
	if extend(0); len(all) > maxBaskets {
		return nil
	}
	slices.SortStableFunc(all, func(a, b basket) int {
		return cmp.Or(cmp.Compare(p.costOf(a), p.costOf(b)), cmp.Compare(a.nodes(), b.nodes()))
	})
	return all
}
