package framework

import (
	"iter"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/parallel"
)

// What the local plugins say of a node is kept three times over: whole for the
// shape, and in two parts that outlast it. The part that ignores requests serves
// pods of all sizes, and the resource plugins' part all nodes with one account.

// scanAfter is how many nodes without a verdict show that a search is a scan.
const scanAfter = 8

// filterLocally runs the leading local filters, or recalls what they said. Only
// the leading ones, because the first plugin to object gives the reason.
func (c *Cycle) filterLocally(slot int) *fwk.Status {
	status, known := c.verdicts.recall(slot)
	if known {
		return status
	}
	c.unknown++
	c.scanning = c.scanning || c.unknown >= scanAfter
	status = c.filterSizeless(slot)
	// The first filter that is not sizeless reads the account: that is what ends them.
	if sized := c.filters[c.sizeless:c.local]; status == nil && len(sized) > 0 {
		if status = c.filterAccount(sized[:1], slot); status == nil {
			status = c.runFilters(sized[1:], c.state, c.f.nodes.Infos()[slot])
		}
	}
	c.verdicts.remember(slot, status, c.scanning)
	return status
}

func (c *Cycle) filterSizeless(slot int) *fwk.Status {
	status, known := c.sizelessVerdicts.recall(slot)
	if known {
		return status
	}
	status = c.runFilters(c.filters[:c.sizeless], c.state, c.f.nodes.Infos()[slot])
	c.sizelessVerdicts.remember(slot, status, c.scanning)
	if status == nil {
		c.barred = 0
	} else if c.barred++; c.barred >= nodes.PageSize && c.sizelessVerdicts != nil {
		c.filterAhead(slot + 1)
	}
	return status
}

// filterAhead is for a pod that taints or labels have barred from a long run of nodes.
// The run is likely to go on, so it runs those filters on the next nodes on all cores.
func (c *Cycle) filterAhead(from int) {
	ahead := c.f.nodes.Infos()[from:min(from+8*c.barred, c.f.nodes.Len())]
	objections := make([]objection, len(ahead))
	parallel.Share(len(ahead), nodes.PageSize, func(indexes iter.Seq[int]) {
		for i := range indexes {
			objections[i] = c.firstObjection(c.filters[:c.sizeless], c.state, ahead[i])
		}
	})
	for i, o := range objections {
		if c.barred++; o.by == nil {
			c.barred = 0
		}
		c.sizelessVerdicts.remember(from+i, c.statusOf(o), true)
	}
}

func (c *Cycle) filterAccount(fit []*plugin, slot int) *fwk.Status {
	node, said := c.accountAt(slot)
	if !said.filtered {
		said.status = c.runFilters(fit, c.state, node)
		said.filtered = isVerdict(said.status)
	}
	return said.status
}

// localScorers counts TaintToleration, NodeAffinity and the two resource plugins.
const localScorers = 4

// rawScores are the local plugins' scores of one node, each in its column.
type rawScores [localScorers]int32

// scoreLocally leaves in scratch.local the raw scores of slots, by those of the
// scorers that are local.
func (c *Cycle) scoreLocally(scorers []*plugin, slots []int) error {
	var sizeless, sized []*plugin
	for _, pl := range scorers {
		if pl.localScore && pl.readsAccount {
			sized = append(sized, pl)
		} else if pl.localScore {
			sizeless = append(sizeless, pl)
		}
	}
	s := &c.f.scratch
	s.local = s.local[:0]
	for _, slot := range slots {
		row, known := c.verdicts.scores(slot)
		if !known {
			var err error
			if row, err = c.scoreAfresh(sizeless, sized, slot); err != nil {
				return err
			}
			c.verdicts.rememberScores(slot, row)
		}
		s.local = append(s.local, row)
	}
	return nil
}

func (c *Cycle) scoreAfresh(sizeless, sized []*plugin, slot int) (rawScores, error) {
	row, known := c.sizelessVerdicts.scores(slot)
	if !known {
		if err := c.scoreInto(&row, sizeless, c.f.nodes.Infos()[slot]); err != nil {
			return row, err
		}
		c.sizelessVerdicts.rememberScores(slot, row)
	}
	node, said := c.accountAt(slot)
	if !said.scored {
		if err := c.scoreInto(&said.scores, sized, node); err != nil {
			return row, err
		}
		said.scored = true
	}
	for _, pl := range sized {
		row[pl.column] = said.scores[pl.column]
	}
	return row, nil
}

func (c *Cycle) scoreInto(row *rawScores, scorers []*plugin, node *NodeInfo) error {
	for _, pl := range scorers {
		score, err := c.rawScore(pl, node)
		if err != nil {
			return err
		}
		row[pl.column] = int32(score) //nolint:gosec // at most 100 for each term or taint
	}
	return nil
}
