package framework

import (
	"iter"
	"math/bits"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
)

// Search says where and how to look for a node. The zero value is the
// scheduler's own way: from a rotating start, collect as many feasible nodes as
// percentageOfNodesToScore asks for, and take the best, with ties by name.
type Search struct {
	// FirstFit takes the first feasible node, without scoring.
	FirstFit bool
	// InOrder starts at From, not where the last search ended.
	InOrder bool
	// From and To, unless zero, limit the search to Snapshot.Nodes()[From:To].
	From, To int
	// Accept, if set, limits the search to the nodes that it accepts.
	Accept func(*NodeInfo) bool
	// AcceptAt is the same by index in Snapshot.Nodes(), and is asked first. It
	// lets a caller that keeps its own arrays pass over a node without reading it.
	AcceptAt func(int) bool
}

type slotStatus struct {
	slot   int
	status *fwk.Status
}

// Find returns a node for the pod, or nil if there is none. The node that the
// pod is nominated to comes first.
func (c *Cycle) Find(search Search) (*NodeInfo, error) {
	if err := c.check(); err != nil || c.rejected != nil {
		return nil, err
	}
	table := c.f.nodes
	c.unmatched, c.bySlot, c.noPreemption = c.unmatched[:0], nil, ""
	if slot, ok := table.Slot(c.pod.Status.NominatedNodeName); ok && c.covers(search, slot) {
		status, err := c.outcome(c.filter(slot))
		if err != nil || status == nil {
			return nodeUnless(err, table.Infos()[slot])
		}
		c.unmatched = append(c.unmatched, slotStatus{slot, status})
	}

	from, to := c.bounds(search)
	start, want := from, 1
	if !search.InOrder && from <= table.Cursor && table.Cursor < to {
		start = table.Cursor
	}
	if !search.FirstFit && len(c.profile.score) > 0 {
		want, c.scanning = feasibleNodesWanted(c.profile.percentage, to-from), true
	}
	feasible := c.f.scratch.slots[:0]
	onlyLocal := c.local == len(c.filters) && !c.nominees
	for slot, passesLocally := range c.candidates(from, start, to) {
		if !c.accepts(&search, slot) {
			continue
		}
		var status *fwk.Status
		if !passesLocally || !onlyLocal {
			var err error
			if status, err = c.outcome(c.filter(slot)); err != nil {
				return nil, err
			}
		}
		if status != nil {
			c.unmatched = append(c.unmatched, slotStatus{slot, status})
		} else if feasible = append(feasible, slot); len(feasible) == want {
			if !search.InOrder {
				table.Cursor = slot + 1
			}
			break
		}
	}
	c.f.scratch.slots = feasible

	switch len(feasible) {
	case 0:
		return nil, nil
	case 1:
		return table.Infos()[feasible[0]], nil
	}
	return c.best(feasible)
}

func nodeUnless(err error, node *NodeInfo) (*NodeInfo, error) {
	if err != nil {
		return nil, err
	}
	return node, nil
}

func (c *Cycle) bounds(search Search) (from, to int) {
	to = c.f.nodes.Len()
	if search.To > 0 {
		to = min(to, search.To)
	}
	return min(max(search.From, 0), to), to
}

func (c *Cycle) covers(search Search, slot int) bool {
	from, to := c.bounds(search)
	return from <= slot && slot < to && c.accepts(&search, slot)
}

func (c *Cycle) accepts(search *Search, slot int) bool {
	return (search.AcceptAt == nil || search.AcceptAt(slot)) && (search.Accept == nil || search.Accept(c.f.nodes.Infos()[slot]))
}

// candidates yields the slots from start round to start again, without those
// that PreFilter left out or that are known to reject the pod. With each comes
// whether it is known to pass the local filters.
func (c *Cycle) candidates(from, start, to int) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		named := c.namedSlots()
		for _, span := range [...][2]int{{start, to}, {from, start}} {
			for first := span[0]; first < span[1]; first += nodes.PageSize - first%nodes.PageSize {
				open := ^(bit(first) - 1)
				if named != nil {
					open &= named[first/nodes.PageSize]
				}
				passing, rejecting := c.verdicts.bits(first)
				_, rejectingAnySize := c.sizelessVerdicts.bits(first)
				for open &^= rejecting | rejectingAnySize; open != 0; open &= open - 1 {
					slot := first - first%nodes.PageSize + bits.TrailingZeros64(open)
					if slot >= span[1] {
						break
					}
					if !yield(slot, passing&bit(slot) != 0) {
						return
					}
				}
			}
		}
	}
}

// namedSlots returns the nodes that PreFilter left, as bits by page, or nil for all.
func (c *Cycle) namedSlots() map[int]uint64 {
	if c.only == nil {
		return nil
	}
	named := map[int]uint64{}
	for name := range c.only {
		if slot, ok := c.f.nodes.Slot(name); ok {
			named[slot/nodes.PageSize] |= bit(slot)
		}
	}
	return named
}

// feasibleNodesWanted follows the documented rule of percentageOfNodesToScore:
// by default half of a small cluster, falling to a twentieth of a large one, and
// never fewer than 100 nodes.
func feasibleNodesWanted(percentage int32, nodes int) int {
	share := int(percentage)
	if share == 0 {
		share = max(50-nodes/125, 5)
	}
	return max(nodes*share/100, 100)
}
