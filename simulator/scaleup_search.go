package simulator

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/framework"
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

// search tries every basket that could beat best, the cheapest first, if the
// problem is small and for as long as the effort lasts.
func (p *planner) search(ctx context.Context, best *outcome) (*outcome, error) {
	if p.queue.counted > maxSearchedPods {
		return best, nil
	}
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

// An arranger looks, by backtracking, for a way to fit pods on given nodes.
type arranger struct {
	*planner
	pods       []int
	demands    []*demand // of each pod
	placements []Placement
	load       map[string]int    // pods on each new node
	twin       map[string]string // each new node's predecessor in its supply
	effort     int
}

// arrange returns placements on a basket's nodes that leave at most spare pods
// out, or nil if it finds none.
func (p *planner) arrange(ctx context.Context, b basket, spare int) ([]Placement, error) {
	fork := p.snapshot.Fork()
	defer fork.Revert()
	if err := p.stock(ctx, b); err != nil {
		return nil, err
	}
	a := &arranger{
		planner: p, placements: make([]Placement, p.queue.counted),
		load: map[string]int{}, twin: map[string]string{}, effort: maxArrangeEffort,
	}
	for g, n := range b {
		for i := 1; i < n; i++ {
			a.twin[p.supplies[g].stamped[i].node.Name] = p.supplies[g].stamped[i-1].node.Name
		}
	}
	for _, d := range p.demands {
		for _, i := range d.pods {
			a.pods, a.demands = append(a.pods, i), append(a.demands, d)
		}
	}
	found, err := a.place(ctx, 0, 0, spare)
	p.effort -= maxArrangeEffort - a.effort + 2*b.nodes()
	if !found {
		return nil, err
	}
	return a.placements, nil
}

// place arranges the pods from the nth on, the nth in no slot before from.
func (a *arranger) place(ctx context.Context, n, from, spare int) (found bool, err error) {
	if n == len(a.pods) {
		return true, nil
	}
	d := a.demands[n]
	for slot := from; a.effort > 0 && slot < a.nodes.Len(); slot++ {
		if slot, found, err = a.placeFrom(ctx, n, slot, spare); found || err != nil {
			return found, err
		}
	}
	a.placements[a.pods[n]] = Placement{}
	if slices.Contains(d.suits, true) {
		spare-- // a pod that suits no supply was not counted on
	}
	if spare < 0 || a.effort <= 0 {
		return false, nil
	}
	return a.place(ctx, n+1, 0, spare)
}

// placeFrom puts the nth pod in the first slot from from on that takes it, and
// goes on to the rest. It returns that slot.
func (a *arranger) placeFrom(ctx context.Context, n, from, spare int) (slot int, found bool, err error) {
	a.effort--
	fork := a.snapshot.Fork()
	defer fork.Revert()
	// Empty nodes of one supply are interchangeable, so only the first is tried.
	_, placement, err := a.try(ctx, a.queue.pods[a.pods[n]], framework.Search{
		FirstFit: true, InOrder: true, From: from,
		Accept: func(node *framework.NodeInfo) bool {
			twin, has := a.twin[node.Node().Name]
			return !has || a.load[twin] > 0
		},
	})
	if !placement.Fits() {
		return a.nodes.Len(), false, err
	}
	a.placements[a.pods[n]] = placement
	a.load[placement.Node]++
	defer func() { a.load[placement.Node]-- }()

	// So are pods of one demand, so they take their slots in order.
	slot, _ = a.nodes.Slot(placement.Node)
	next := 0
	if n+1 < len(a.pods) && a.demands[n+1] == a.demands[n] && !a.demands[n].relational {
		next = slot
	}
	found, err = a.place(ctx, n+1, next, spare)
	return slot, found, err
}
