package simulator

import (
	"cmp"
	"slices"
)

// A strategy is the supplies to buy from, and how to pack.
type strategy struct {
	supplies []*supply
	order    []*demand
	// mixed fills each new node with the best mix of sizes, not the largest pods first.
	mixed bool
}

// alternatives returns other ways to pack that might beat an outcome: with mixed
// sizes, from one supply alone and, where the limits leave pods out, the smallest
// pods first.
func (p *planner) alternatives(best *outcome) (list []strategy) {
	// Scoring undoes a mix, so there it is worth only a quick try.
	mix := len(p.demands) > 1 && !p.isTight(best) && (p.options.Packed || p.isQuickToReplay(best.basket))
	if mix {
		list = append(list, strategy{p.supplies, p.demands, true})
	}
	if len(p.supplies) == 1 && best.placed == p.queue.counted {
		return list
	}
	bound := p.newBound(best)
	for g := range p.supplies {
		if alone := p.supplies[g : g+1]; len(p.supplies) > 1 && bound.mayMatchAlone(alone[0], best) {
			if list = append(list, strategy{alone, p.demands, false}); mix {
				list = append(list, strategy{alone, p.demands, true})
			}
		}
	}
	if best.placed < bound.hopeful && p.options.Packed && len(p.demands) > 1 {
		order := slices.SortedStableFunc(slices.Values(p.demands), func(a, b *demand) int {
			return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.price, b.price))
		})
		list = append(list, strategy{supplies: p.supplies, order: order})
	}
	return list
}
