package simulator

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// trim drops the nodes that the pods can do without: first the empty ones, then
// those of each supply, the dearest first, in steps that grow while they succeed.
func (p *planner) trim(ctx context.Context, best *outcome) (*outcome, error) {
	for used := p.used(best); used.nodes() < best.basket.nodes(); used = p.used(best) {
		o, err := p.replay(ctx, used, best.placements)
		if err != nil {
			return nil, err
		}
		if better(best, o) == best {
			break
		}
		best = o
	}
	if p.options.Packed && len(p.supplies) == 1 && !p.spreads {
		return best, nil // first fit bought each node for a pod that fitted on no other
	}
	bound := p.newBound(best)
	for _, s := range slices.SortedStableFunc(slices.Values(p.supplies), func(a, b *supply) int { return cmp.Compare(b.cost, a.cost) }) {
		for step := 1; step > 0 && best.basket[s.index] > 0 && p.effort > p.replayEffort(best.basket); {
			fewer := slices.Clone(best.basket)
			fewer[s.index] = max(fewer[s.index]-step, 0)
			var o *outcome
			if bound.mayPlace(fewer) >= best.placed {
				var err error
				if o, err = p.replay(ctx, fewer, best.placements); err != nil {
					return nil, err
				}
			}
			if better(best, o) == best {
				step /= 4
			} else {
				best, step = o, step*2
			}
		}
	}
	return best, nil
}

// used returns how many nodes of each supply have a counted pod.
func (p *planner) used(o *outcome) basket {
	hosts := sets.New[string]()
	for _, placement := range o.placements {
		hosts.Insert(placement.Node)
	}
	used := make(basket, len(o.basket))
	for g, n := range o.basket {
		for _, stamped := range p.supplies[g].stamped[:n] {
			if hosts.Has(stamped.node.Name) {
				used[g]++
			}
		}
	}
	return used
}
