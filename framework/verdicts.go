package framework

import (
	"math/bits"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
)

// verdicts remembers, for one shape, what the local plugins said of each node.
// An answer stands for as long as the slot holds the same immutable NodeInfo,
// which its generation tells. A nil *verdicts remembers nothing.
type verdicts struct {
	table     *nodes.Table
	enabled   bool
	filters   int // how many filters a verdict covers
	pages     []*page
	allocated *int
}

// localScorers is the most plugins of a profile that have localScore.
const localScorers = 4

type page struct {
	stamp                   uint64
	known, rejected, scored uint64 // a bit for each slot
	generations             [nodes.PageSize]int64
	statuses                [nodes.PageSize]*fwk.Status
	scores                  [nodes.PageSize][localScorers]int32
}

func (c *Cycle) verdicts() *verdicts {
	if c.shape == nil || !c.shape.verdicts.enabled {
		return nil
	}
	return &c.shape.verdicts
}

func (c *Cycle) sizelessVerdicts() *verdicts {
	if c.shape == nil || !c.shape.sizeless.enabled {
		return nil
	}
	return c.shape.sizeless
}

// claim reports whether verdicts cover this many leading filters. Pods of one
// shape can differ in that if a profile puts other filters first.
func (v *verdicts) claim(filters int) bool {
	if v.filters < 0 {
		v.filters = filters
	}
	return v.filters == filters
}

// page returns the page of a slot, without what has gone out of date, or nil.
func (v *verdicts) page(slot int) *page {
	n := slot / nodes.PageSize
	if v == nil || n >= len(v.pages) || v.pages[n] == nil {
		return nil
	}
	p := v.pages[n]
	if stamp := v.table.Stamp(n); p.stamp != stamp {
		p.stamp = stamp
		p.refresh(v.table.Generations()[n*nodes.PageSize:])
	}
	return p
}

func (p *page) refresh(generations []int64) {
	var stale uint64
	for i, generation := range generations[:min(len(generations), nodes.PageSize)] {
		if p.generations[i] != generation {
			p.generations[i] = generation
			stale |= 1 << i
		}
	}
	p.known &^= stale
	p.rejected &^= stale
	p.scored &^= stale
}

// writablePage is page, but makes one where there is none.
func (v *verdicts) writablePage(slot int) *page {
	if v == nil {
		return nil
	}
	n := slot / nodes.PageSize
	if n >= len(v.pages) {
		v.pages = append(v.pages, make([]*page, n+1-len(v.pages))...)
	}
	if v.pages[n] == nil {
		v.pages[n] = new(page)
		*v.allocated++
	}
	return v.page(slot)
}

func bit(slot int) uint64 { return 1 << (slot % nodes.PageSize) }

// of returns the verdict on a slot, which it gets from filter if it has none.
func (v *verdicts) of(slot int, filter func() *fwk.Status) *fwk.Status {
	if p := v.page(slot); p != nil && p.known&bit(slot) != 0 {
		return p.statuses[slot%nodes.PageSize]
	}
	status := filter()
	if status == nil || status.IsRejected() {
		v.remember(slot, status)
	}
	return status
}

func (v *verdicts) remember(slot int, status *fwk.Status) {
	// A pass alone does not earn a page: first fit is about to change that node.
	p := v.page(slot)
	if p == nil && status != nil {
		p = v.writablePage(slot)
	}
	if p == nil {
		return
	}
	p.statuses[slot%nodes.PageSize] = status
	p.known |= bit(slot)
	if status != nil {
		p.rejected |= bit(slot)
	}
}

// next returns the first slot from slot on that is not known to reject the
// shape, or end.
func (v *verdicts) next(slot, end int) int {
	for slot < end {
		p := v.page(slot)
		if p == nil {
			return slot
		}
		offset := slot % nodes.PageSize
		if open := ^p.rejected >> offset; open != 0 {
			return min(slot+bits.TrailingZeros64(open), end)
		}
		slot += nodes.PageSize - offset
	}
	return end
}
