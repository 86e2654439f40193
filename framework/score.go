package framework

import (
	"fmt"
	"slices"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
)

// scoreScratch is memory that one scoring pass leaves for the next.
type scoreScratch struct {
	slots  []int // feasible so far
	scored []int
	nodes  []fwk.NodeInfo
	local  []rawScores
	scores fwk.NodeScoreList
	totals []int64
	pass   uint64               // counts plugins' passes over nodes
	names  nodes.Mirror[string] // to spare two cache misses for each node
}

// Score returns each plugin's weighted score for nodes, which must be feasible.
// A score depends on which other nodes are scored with it.
func (c *Cycle) Score(names []string) ([]fwk.NodePluginScores, error) {
	c.scanning = true
	slots := make([]int, len(names))
	scores := make([]fwk.NodePluginScores, len(names))
	for i, name := range names {
		// Filter leaves behind what some plugins score by.
		status, err := c.Filter(name)
		if err != nil {
			return nil, err
		}
		if status != nil {
			return nil, fmt.Errorf("score node %s: it is not feasible: %s", name, status.Message())
		}
		slots[i], _ = c.f.nodes.Slot(name)
		scores[i].Name = name
	}
	if len(names) == 0 {
		return scores, nil
	}
	err := c.runScores(slots, func(pl *plugin, list fwk.NodeScoreList) {
		for i := range list {
			weighted := list[i].Score * pl.weight
			scores[i].Scores = append(scores[i].Scores, fwk.PluginScore{Name: pl.name, Score: weighted})
			scores[i].TotalScore += weighted
		}
	})
	return scores, err
}

func (c *Cycle) best(slots []int) (*NodeInfo, error) {
	totals := slices.Grow(c.f.scratch.totals[:0], len(slots))[:len(slots)]
	c.f.scratch.totals = totals
	clear(totals)
	err := c.runScores(slots, func(pl *plugin, list fwk.NodeScoreList) {
		for i := range list {
			totals[i] += list[i].Score * pl.weight
		}
	})
	named, best := c.f.scratch.scores, 0
	for i, total := range totals {
		if total > totals[best] || total == totals[best] && named[i].Name < named[best].Name {
			best = i
		}
	}
	return nodeUnless(err, c.f.nodes.Infos()[slots[best]])
}

// runScores hands each scoring plugin's normalized scores to use.
func (c *Cycle) runScores(slots []int, use func(*plugin, fwk.NodeScoreList)) error {
	s := &c.f.scratch
	s.scored, s.nodes, s.scores = slots, s.nodes[:0], s.scores[:0]
	names := s.names.Of(c.f.nodes, (*NodeInfo).GetName)
	for _, slot := range slots {
		s.nodes = append(s.nodes, c.f.nodes.Infos()[slot])
		s.scores = append(s.scores, fwk.NodeScore{Name: names[slot]})
	}
	scorers, err := c.runPreScores(s.nodes)
	if err != nil {
		return err
	}
	if c.shape != nil {
		if err := c.scoreLocally(scorers, slots); err != nil {
			return err
		}
	}
	for _, pl := range scorers {
		if c.shape != nil && pl.localScore {
			for i := range s.local {
				s.scores[i].Score = int64(s.local[i][pl.column])
			}
		} else if err := c.scoreEach(pl); err != nil {
			return err
		}
		if err := c.normalize(pl, s.scores); err != nil {
			return err
		}
		use(pl, s.scores)
	}
	return c.ctx.Err()
}

// runPreScores returns the scoring plugins that did not skip.
func (c *Cycle) runPreScores(feasible []fwk.NodeInfo) ([]*plugin, error) {
	scorers := slices.Clone(c.profile.score)
	for _, pl := range c.profile.preScore {
		var status *fwk.Status
		if pl.localScore && c.shape != nil {
			_, status = c.shape.preScore[pl.index].do(c, func(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
				return nil, pl.preScore(c, feasible)
			})
		} else {
			status = pl.preScore(c, feasible)
		}
		if status.IsSkip() {
			scorers = slices.DeleteFunc(scorers, func(other *plugin) bool { return other == pl })
		} else if !status.IsSuccess() {
			return nil, fmt.Errorf("PreScore of plugin %s: %w", pl.name, status.AsError())
		}
	}
	return scorers, nil
}

func (c *Cycle) scoreEach(pl *plugin) (err error) {
	s := &c.f.scratch
	shown, uniform := s.nodes, pl.uniform != nil && pl.uniform(c)
	if pl.shownAs != nil && slices.Contains(c.profile.preScore, pl) {
		shown = pl.shownAs()
	}
	s.pass++
	for i, node := range shown {
		switch shared, _ := node.(*standIn); {
		case uniform && i > 0:
			s.scores[i].Score = s.scores[0].Score
		case shared != nil && shared.scoredIn == s.pass:
			s.scores[i].Score = shared.score
		default:
			if s.scores[i].Score, err = c.rawScore(pl, node); err != nil {
				return err
			}
			if shared != nil {
				shared.scoredIn, shared.score = s.pass, s.scores[i].Score
			}
		}
	}
	return nil
}

func (c *Cycle) rawScore(pl *plugin, node fwk.NodeInfo) (int64, error) {
	score, status := pl.score(c.ctx, c.state, c.pod, node)
	if !status.IsSuccess() {
		return 0, fmt.Errorf("scoring by plugin %s: %w", pl.name, status.AsError())
	}
	return score, nil
}

func (c *Cycle) normalize(pl *plugin, scores fwk.NodeScoreList) error {
	if pl.normalize != nil {
		if status := pl.normalize.NormalizeScore(c.ctx, c.state, c.pod, scores); !status.IsSuccess() {
			return fmt.Errorf("NormalizeScore of plugin %s: %w", pl.name, status.AsError())
		}
	}
	for i := range scores {
		if score := scores[i].Score; score < fwk.MinScore || score > fwk.MaxScore {
			return fmt.Errorf("plugin %s gave node %s the score %d, outside %d to %d", pl.name, scores[i].Name, score, fwk.MinScore, fwk.MaxScore)
		}
	}
	return nil
}
