package simulator

import (
	"context"
	"slices"
)

// maxRefusals is how many demands may fail in a row before a node counts as
// full. One that is passed over still finds the node later, by first fit.
const maxRefusals = 16

// fill puts one of first's pods on a new node, and then whatever else fits. It
// returns the demand of each pod.
func (k *packer) fill(ctx context.Context, s *supply, slot int, first *demand) (taken []*demand, err error) {
	room, refusals := slices.Clone(s.room), 0
	put := func(d *demand, most int) error {
		for most > 0 && refusals < maxRefusals && d.next < len(d.pods) && (len(taken) == 0 || d.suits[s.index] && d.request.within(room)) {
			n, err := k.take(ctx, d, most, only(slot))
			if n == 0 {
				refusals++
				return err
			}
			taken, refusals, most = append(taken, slices.Repeat([]*demand{d}, n)...), 0, most-n
			room.add(d.request, -float64(n))
		}
		return nil
	}

	portions := []portion{{first, 1}}
	if k.mixed {
		portions = k.bestMix(s, first)
	} else if len(k.supplies) == 1 {
		// There is nothing to compare, and first fit will fill the node.
		err = put(first, len(first.pods))
		return taken, err
	}
	for _, p := range portions {
		if err := put(p.demand, p.pods); err != nil || len(taken) == 0 {
			return nil, err
		}
	}
	for _, d := range k.demands {
		if err := put(d, len(d.pods)); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

// A portion is some of a demand's pods.
type portion struct {
	demand *demand
	pods   int
}

// A mix is of so many demands, and tries so many numbers of pods of each.
const mixDemands, mixSteps = 4, 16

// bestMix returns the portions, of first and the demands next in line, that are
// worth most in a supply's room. It goes by their requests, so it is only a proposal.
func (k *packer) bestMix(s *supply, first *demand) []portion {
	mix := []portion{{first, 1}}
	room := slices.Clone(s.room)
	room.add(first.request, -1)
	for _, d := range k.demands {
		if len(mix) < mixDemands && d != first && d.next < len(d.pods) && d.suits[s.index] && d.request.within(room) {
			mix = append(mix, portion{d, 0})
		}
	}

	best, bestWorth := slices.Clone(mix), 0.0
	var try func(i int, worth float64)
	try = func(i int, worth float64) {
		if i == len(mix) {
			if worth > bestWorth*(1+negligible) {
				bestWorth = worth
				copy(best, mix)
			}
			return
		}
		d, least := mix[i].demand, mix[i].pods
		most := int(min(d.request.timesWithin(room), float64(len(d.pods)-d.next-least)))
		for more := most; more >= 0; more -= 1 + most/mixSteps {
			mix[i].pods = least + more
			room.add(d.request, -float64(more))
			try(i+1, worth+float64(more)*d.price)
			if room.add(d.request, float64(more)); i == len(mix)-1 {
				break // the last takes all that is left
			}
		}
		mix[i].pods = least
	}
	try(0, 0)
	return best
}
