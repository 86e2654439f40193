package simulator

import (
	"cmp"
	"context"
	"math"
	"slices"

	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// appraise tries each demand on a new node of each supply, and then puts first
// the pods that are hardest to please.
func (p *planner) appraise(ctx context.Context) error {
	fork := p.snapshot.Fork()
	defer fork.Revert()
	for _, s := range p.supplies {
		slot, err := p.buy(ctx, s)
		if err != nil {
			return err
		}
		info := p.nodes.Infos()[slot]
		s.room = p.roomOn(info)
		p.daemonTerms = p.daemonTerms || len(info.PodsWithRequiredAntiAffinity) > 0
	}
	for _, d := range p.demands {
		if err := p.appraiseDemand(ctx, d); err != nil {
			return err
		}
	}
	slices.SortStableFunc(p.demands, func(a, b *demand) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), trueFirst(a.rare, b.rare), cmp.Compare(b.entry, a.entry), cmp.Compare(b.price, a.price))
	})
	return nil
}

func (p *planner) appraiseDemand(ctx context.Context, d *demand) error {
	cycle, err := p.framework.Begin(ctx, p.queue.pods[d.pods[0]])
	if err != nil {
		return err
	}
	p.spreads = p.spreads || cycle.FiltersBy(names.PodTopologySpread)
	d.relational = d.relational || cycle.FiltersBy(names.PodTopologySpread)
	d.suits, d.entry, d.price, d.rare = make([]bool, len(p.supplies)), math.Inf(1), math.Inf(1), true
	for g, s := range p.supplies {
		status, err := cycle.Filter(s.stamped[0].node.Name)
		if err != nil {
			return err
		}
		mayChange := d.relational && status != nil && (status.Plugin() == names.PodTopologySpread || status.Plugin() == names.InterPodAffinity)
		if d.suits[g] = s.limit > 0 && (status == nil || mayChange); d.suits[g] {
			d.entry, d.price = min(d.entry, s.cost), min(d.price, max(s.cost, negligible)*d.request.share(s.room))
			d.rare = d.rare && s.limit < math.MaxInt
		}
	}
	if !slices.Contains(d.suits, true) {
		d.price = negligible
		d.oversized = !slices.ContainsFunc(p.supplies, func(s *supply) bool { return d.request.within(s.room) })
	}
	return nil
}

// negligible stands in for a cost of zero where one is divided by.
const negligible = 1e-9

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
