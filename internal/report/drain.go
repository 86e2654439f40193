package report

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

// Drain answers "can these nodes go, and where do their pods land?".
type Drain struct {
	Drainable bool     `json:"drainable"`
	Nodes     []string `json:"nodes"`
	Pods      []Pod    `json:"pods"`
	// Lost says that the nodes vanish, and are not drained.
	Lost bool `json:"lost"`
}

// Yes reports whether the nodes can go.
func (d *Drain) Yes() bool { return d.Drainable }

// Summary implements [Answer].
func (d *Drain) Summary(detail bool) Summary {
	subject, verb, title, fate := Count(len(d.Nodes), "node"), "drained", "Blocking", "in the way"
	if len(d.Nodes) == 1 {
		subject = "node " + d.Nodes[0]
	}
	if d.Lost {
		verb, title, fate = "lost", "Stranded", "left without a node"
	}
	verdict := fmt.Sprintf("%s can be %s, and %s.", subject, verb, traffic(d.Pods))
	if blocked := len(where(d.Pods, failed)); !d.Drainable {
		verdict = fmt.Sprintf("%s cannot be %s: %d of %s %s %s.", subject, verb, blocked, Count(len(d.Pods), "pod"), agree(blocked, "is", "are"), fate)
	}
	return Summary{Verdict: verdict, Sections: []Section{moves(d.Pods, detail), failures(title, d.Pods, detail)}}
}

func traffic(pods []Pod) string {
	moved := len(pluck(pods, nodeOf))
	words := Count(moved, "pod") + agree(moved, " moves", " move")
	if moved == 0 {
		words = "no pod moves"
	}
	if deleted := len(pods) - moved; deleted > 0 {
		words += fmt.Sprintf("; %s with no controller %s gone for good", Count(deleted, "pod"), agree(deleted, "is", "are"))
	}
	return words
}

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
