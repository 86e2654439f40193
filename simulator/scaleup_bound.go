package simulator

import (
	"math"
	"slices"
)

// A bound tells from sums alone how many pods a basket could hold at most.
type bound struct {
	*planner
	hopeful  int         // pods that have a node, or suit a supply
	room     amounts     // on the existing nodes
	smallest [][]float64 // by resource: the sum of the n+1 smallest requests
	settled  map[*demand]bool
}

func (p *planner) newBound(o *outcome) *bound {
	b := &bound{planner: p, room: make(amounts, 4+len(p.scalars)), settled: map[*demand]bool{}}
	for _, node := range p.nodes.Infos() {
		b.room.add(p.roomOn(node), 1)
	}
	b.smallest, b.hopeful = make([][]float64, len(b.room)), o.placed
	for _, d := range p.demands {
		suits := slices.Contains(d.suits, true)
		for _, i := range d.pods {
			fits := o.placements[i].Fits()
			if !fits && !suits {
				continue
			}
			if !fits {
				b.hopeful++
			} else if slot, ok := p.nodes.Slot(o.placements[i].Node); ok && slot < p.existing {
				b.settled[d] = true
			}
			for r, amount := range d.request {
				b.smallest[r] = append(b.smallest[r], amount)
			}
		}
	}
	for _, sums := range b.smallest {
		slices.Sort(sums)
		for i := 1; i < len(sums); i++ {
			sums[i] += sums[i-1]
		}
	}
	return b
}

func (b *bound) mayPlace(basket basket) int {
	room := slices.Clone(b.room)
	for g, n := range basket {
		room.add(b.supplies[g].room, float64(n))
	}
	tooBig := 0
	for r, sums := range b.smallest {
		fitting, _ := slices.BinarySearch(sums, room[r]+0.5) // amounts are whole
		tooBig = max(tooBig, len(sums)-fitting)
	}
	homeless := 0
	for _, d := range b.demands {
		housed := b.settled[d] || !slices.Contains(d.suits, true)
		for g, n := range basket {
			housed = housed || n > 0 && d.suits[g]
		}
		if !housed {
			homeless += len(d.pods)
		}
	}
	return b.hopeful - max(tooBig, homeless)
}

// mayMatchAlone reports whether one supply's nodes could hold as many pods as an
// outcome does, for no more.
func (b *bound) mayMatchAlone(s *supply, o *outcome) bool {
	n := min(s.limit, b.queue.counted)
	if o.placed == b.hopeful {
		n = int(min(o.cost/max(s.cost, negligible), float64(n)))
	}
	alone := make(basket, len(b.supplies))
	alone[s.index] = n
	return n > 0 && b.mayPlace(alone) >= o.placed
}

// tight is how near its floor a cost must be for another packing not to be worth the time.
const tight = 1.02

// isTight reports whether the new nodes cost hardly more than the cheapest that
// have as much of some one resource as their pods request.
func (p *planner) isTight(o *outcome) bool {
	requested := make(amounts, 4+len(p.scalars))
	for _, d := range p.demands {
		for _, i := range d.pods {
			if node := o.placements[i].Node; node != "" && p.nodes.Get(node) == nil {
				requested.add(d.request, 1)
			}
		}
	}
	for r, amount := range requested {
		floor := math.Inf(1)
		for _, s := range p.supplies {
			if s.room[r] > 0 {
				floor = min(floor, s.cost*amount/s.room[r])
			}
		}
		if amount > 0 && o.cost <= tight*floor {
			return true
		}
	}
	return o.basket.nodes() == 0
}
