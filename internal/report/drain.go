package report

import "fmt"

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

// traffic says how many pods move, and how many are deleted.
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
