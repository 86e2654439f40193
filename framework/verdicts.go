package framework

import (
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

type page struct {
	stamp                   uint64
	known, rejected, scored uint64 // a bit for each slot
	generations             [nodes.PageSize]int64
	statuses                [nodes.PageSize]*fwk.Status
	scores                  [nodes.PageSize]rawScores
}

// ifEnabled returns v, or nil if it is not to be used yet.
func (v *verdicts) ifEnabled() *verdicts {
	if !v.enabled {
		return nil
	}
	return v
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

func bit(slot int) uint64 { return 1 << (slot & (nodes.PageSize - 1)) }

func (v *verdicts) recall(slot int) (status *fwk.Status, known bool) {
	if p := v.page(slot); p != nil && p.known&bit(slot) != 0 {
		return p.statuses[slot%nodes.PageSize], true
	}
	return nil, false
}

// remember keeps a verdict. Outside a scan, a pass does not earn a page: first fit
// is about to change that node.
func (v *verdicts) remember(slot int, status *fwk.Status, scanning bool) {
	p := v.page(slot)
	if p == nil && (status != nil || scanning) {
		p = v.writablePage(slot)
	}
	if p == nil || !isVerdict(status) {
		return
	}
	p.statuses[slot%nodes.PageSize] = status
	p.known |= bit(slot)
	if status != nil {
		p.rejected |= bit(slot)
	}
}

func (v *verdicts) scores(slot int) (row rawScores, known bool) {
	if p := v.page(slot); p != nil && p.scored&bit(slot) != 0 {
		return p.scores[slot%nodes.PageSize], true
	}
	return row, false
}

func (v *verdicts) rememberScores(slot int, row rawScores) {
	if p := v.writablePage(slot); p != nil {
		p.scores[slot%nodes.PageSize] = row
		p.scored |= bit(slot)
	}
}

// bits returns the slots of a slot's page that are known to pass, and to reject.
func (v *verdicts) bits(slot int) (passing, rejecting uint64) {
	if p := v.page(slot); p != nil {
		return p.known &^ p.rejected, p.rejected
	}
	return 0, 0
}
