package simulator

import (
	"context"
	"slices"

	"github.com/kube-whatif/whatif/framework"
)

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
