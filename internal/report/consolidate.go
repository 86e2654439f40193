package report

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

// Consolidation answers "which nodes can all go together?".
type Consolidation struct {
	Removable []string        `json:"removable"`
	Pods      []Pod           `json:"pods"`
	Kept      []Remark        `json:"kept"`
	Freed     v1.ResourceList `json:"freed"`
	// Saving is nil if the nodes have no costs.
	Saving *float64 `json:"saving"`
}

// Yes reports whether any node can go.
func (c *Consolidation) Yes() bool { return len(c.Removable) > 0 }

// Summary implements [Answer].
func (c *Consolidation) Summary(detail bool) Summary {
	total := Count(len(c.Removable)+len(c.Kept), "node")
	if !c.Yes() {
		return Summary{Verdict: "0 of " + total + " can go.", Sections: []Section{c.kept(detail)}}
	}
	verdict := fmt.Sprintf("%d of %s can go, and %s. That frees %s", len(c.Removable), total, traffic(c.Pods), resources(c.Freed))
	if c.Saving != nil {
		verdict += ", and saves " + price(*c.Saving)
	}
	load := map[string]int{}
	for _, p := range c.Pods {
		load[p.From]++
	}
	removable := Section{Columns: []string{"REMOVABLE", "PODS TO MOVE"}}
	for _, node := range c.Removable {
		removable.add(node, fmt.Sprint(load[node]))
	}
	return Summary{Verdict: verdict + ".", Sections: []Section{removable, moves(c.Pods, detail), c.kept(detail)}}
}

func (c *Consolidation) kept(detail bool) Section {
	s := Section{Title: "Kept"}
	key := Remark.message
	if detail {
		key = Remark.name
	}
	for _, nodes := range largestFirst(c.Kept, key) {
		s.add(some(pluck(nodes, Remark.name), few))
		s.note(nodes[0].Message)
	}
	return s
}
