package simulator

import "slices"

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
