package simulator

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// trim drops the nodes that the pods can do without: first the empty ones, then
// those of each supply, the dearest first, until none can spare one.
func (p *planner) trim(ctx context.Context, best *outcome) (*outcome, error) {
	p.effort = maxEffort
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
	dearestFirst := slices.SortedStableFunc(slices.Values(p.supplies), func(a, b *supply) int { return cmp.Compare(b.cost, a.cost) })
	for turn, idle := 0, 0; idle < len(dearestFirst); turn++ {
		o, err := p.shrink(ctx, best, dearestFirst[turn%len(dearestFirst)].index, bound)
		if err != nil {
			return nil, err
		}
		if o != best {
			best, idle = o, 0
		}
		idle++
	}
	return best, nil
}

// shrink takes nodes of one supply away, in steps that grow while they succeed.
// Fewer nodes can succeed where more have failed, because they shift the scheduler's
// choices. So it gives up only once it has tried each number of the empty ones.
func (p *planner) shrink(ctx context.Context, best *outcome, g int, bound *bound) (*outcome, error) {
	var failure error
	without := func(n int) (succeeded bool) {
		fewer := slices.Clone(best.basket)
		fewer[g] = max(fewer[g]-n, 0)
		if failure != nil || best.basket[g] == 0 || p.effort <= p.replayEffort(best.basket) || bound.mayPlace(fewer) < best.placed {
			return false
		}
		var o *outcome
		o, failure = p.replay(ctx, fewer, best.placements)
		best = better(best, o)
		return best == o
	}
	for more := true; more; {
		for step := 1; step > 0; {
			if without(step) {
				step *= 2
			} else {
				step /= 4
			}
		}
		more = false
		for n := best.basket[g] - p.used(best)[g]; n > 1 && !more; n-- {
			more = without(n)
		}
	}
	return best, failure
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
