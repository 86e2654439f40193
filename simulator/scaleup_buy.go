package simulator

import (
	"context"
	"math"
	"slices"
)

// buyFor buys a node for a demand's next pod.
func (k *packer) buyFor(ctx context.Context, d *demand) (bought bool, err error) {
	if d.oversized {
		return false, nil
	}
	// Merits change little between pods of a similar kind, so they are kept.
	if last := k.measured; last == nil || d.relational || !slices.Equal(d.suits, last.suits) || math.Abs(d.price-last.price) > last.price/10 {
		k.measured = d
		k.forgetMerits(d.suits)
	}
	if bought, err = k.buyBest(ctx, d); bought || err != nil {
		return bought, err
	}
	k.measured = nil
	k.forgetMerits(nil)
	return k.buyBest(ctx, d)
}

// forgetMerits makes the supplies that suit, or all if nil, worth a new trial.
func (k *packer) forgetMerits(suits []bool) {
	for _, s := range k.supplies {
		if s.merit = 0; suits == nil || suits[s.index] {
			s.merit = math.Inf(1)
		}
	}
}

func (k *packer) mostPromising() (best *supply) {
	for _, s := range k.supplies {
		if s.merit > 0 && k.bought[s.index] < s.limit && (best == nil || s.merit > best.merit) {
			best = s
		}
	}
	return best
}

// buyBest measures the most promising supply, until one stays so once measured.
func (k *packer) buyBest(ctx context.Context, d *demand) (bool, error) {
	for s := k.mostPromising(); s != nil; s = k.mostPromising() {
		if kept, err := k.trial(ctx, s, d); kept || err != nil {
			return kept, err
		}
	}
	return false, nil
}

func (k *packer) trial(ctx context.Context, s *supply, first *demand) (kept bool, err error) {
	fork := k.snapshot.Fork()
	defer fork.Revert()
	slot, err := k.buy(ctx, s)
	if err != nil {
		return false, err
	}
	taken, err := k.fill(ctx, s, slot, first)
	if err != nil {
		return false, err
	}
	worth, err := k.worthLater(ctx, slot, taken)
	if err != nil {
		return false, err
	}
	for _, d := range taken {
		worth += d.price
	}
	// Of two nodes that are equally good, the larger leaves fewer to manage.
	s.merit = worth / max(s.cost, negligible) * (1 + negligible*float64(len(taken)))
	if rival := k.mostPromising(); len(taken) > 0 && (rival == nil || rival.merit <= s.merit) {
		return true, fork.Commit()
	}
	for _, d := range taken {
		d.next--
		k.placed--
		k.placements[d.pods[d.next]].Node = ""
	}
	return false, nil
}
