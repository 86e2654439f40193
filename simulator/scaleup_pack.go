package simulator

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
)

// A packer places pods first fit, hardest first, and buys a node when one fits
// nowhere. It tries a node of each supply, filled with the pods that still wait,
// and keeps the one whose pods are worth most for its cost.
type packer struct {
	*planner
	supplies   []*supply // to buy from
	mixed      bool
	demands    []*demand
	placements []Placement
	placed     int
	measured   *demand // for which the supplies' merits were measured
}

// pack finds nodes, in the snapshot, for the pods whose placements have none.
func (p *planner) pack(ctx context.Context, how strategy, placements []Placement) error {
	k := &packer{planner: p, supplies: how.supplies, mixed: how.mixed, placements: placements}
	for _, d := range how.order {
		waiting := *d
		waiting.pods = slices.DeleteFunc(slices.Clone(d.pods), func(i int) bool { return placements[i].Fits() })
		if len(waiting.pods) > 0 {
			k.demands = append(k.demands, &waiting)
		}
	}
	// All pods get the room that there is before any gets a new node.
	for _, d := range k.demands {
		if err := k.useRoom(ctx, d); err != nil {
			return err
		}
	}
	// A pod that is stuck may be waiting for one that comes later.
	for before := -1; before < k.placed; {
		before = k.placed
		for _, d := range k.demands {
			if err := k.serve(ctx, d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *packer) head(d *demand) *v1.Pod { return k.queue.pods[d.pods[d.next]] }

// take places a demand's next pod, if a search finds it a node, and with it the
// replicas after it that fit there too, up to most in all. It returns their number.
func (k *packer) take(ctx context.Context, d *demand, most int, search framework.Search) (int, error) {
	cycle, node, err := k.find(ctx, k.head(d), search)
	if node == nil {
		return 0, err
	}
	n, err := cycle.Room(node, k.run(d, min(most, node.Allocatable.AllowedPodNumber)))
	if err != nil {
		return 0, err
	}
	placement := Placement{Node: node.Node().Name}
	if n > 0 {
		slot, _ := k.nodes.Slot(placement.Node)
		k.sketch(slot, n, func(i int) *v1.Pod { return k.queue.pods[d.pods[d.next+i]] })
	} else {
		if placement, err = bind(cycle, k.head(d), node); !placement.Fits() {
			return 0, err
		}
		n = 1
	}
	for _, i := range d.pods[d.next : d.next+n] {
		placement.Pod = k.queue.pods[i]
		k.placements[i] = placement
	}
	d.next += n
	k.placed += n
	k.options.Progress.report("packing pods", k.placed, len(k.placements))
	return n, nil
}

// run counts a demand's next pod and its replicas right after it, up to most.
func (k *packer) run(d *demand, most int) int {
	waiting, firsts, n := d.pods[d.next:], k.queue.replicas(), 1
	for n < min(most, len(waiting)) && firsts[waiting[n]] == firsts[waiting[0]] {
		n++
	}
	return n
}

// useRoom places a demand's pods on the nodes that there are, until one fails.
func (k *packer) useRoom(ctx context.Context, d *demand) error {
	for d.next < len(d.pods) && d.from < k.nodes.Len() {
		search, nominated := framework.Search{FirstFit: true, InOrder: true, From: d.from}, k.head(d).Status.NominatedNodeName != ""
		if nominated {
			search.From = 0
		}
		n, err := k.take(ctx, d, len(d.pods), search)
		switch {
		case err != nil:
			return err
		case n > 0 && nominated: // where it went says nothing of the nodes before
		case n > 0:
			d.from, _ = k.nodes.Slot(k.placements[d.pods[d.next-1]].Node)
		case d.relational && d.from > 0:
			d.from = 0 // the nodes it has passed may take it now
		default:
			d.from = k.nodes.Len()
		}
	}
	if d.relational {
		d.from = 0
	}
	return nil
}

// serve places all of a demand's pods that it can, and leaves the rest waiting.
func (k *packer) serve(ctx context.Context, d *demand) error {
	var stuck []int
	for {
		head, from := d.next, d.from
		if err := k.useRoom(ctx, d); err != nil {
			return err
		}
		if d.next == len(d.pods) {
			d.pods, d.next, d.from = stuck, 0, 0
			return nil
		}
		bought, err := k.buyFor(ctx, d)
		if err != nil {
			return err
		}
		if !bought {
			// The fault may be its own, such as a missing claim, so the next starts
			// over. Its replicas need not, if it has tried every node itself.
			n := 1
			if from == 0 && d.next == head {
				n = k.run(d, len(d.pods))
			}
			stuck, d.next, d.from = append(stuck, d.pods[d.next:d.next+n]...), d.next+n, 0
		}
	}
}
