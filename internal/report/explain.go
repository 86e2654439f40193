package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// shortlist is how many of the best nodes, and of the nearest misses, are shown.
const shortlist = 3

// Explanation answers "what does each node say to this pod?".
type Explanation struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Fits      bool   `json:"fits"`
	// Message is the scheduler's, for a pod that does not fit.
	Message string `json:"message,omitempty"`
	// Node is the one that the pod is on now.
	Node string `json:"node,omitempty"`
	// Victims are the pods whose preemption would make room.
	Victims []Pod `json:"victims"`
	// Nodes has the best first, and the furthest miss last.
	Nodes []Verdict `json:"nodes"`
	// Among is the number of pods in the files, of which this is one.
	Among int `json:"-"`
}

// Verdict has a node's reasons against a pod, or else its scores.
type Verdict struct {
	Name    string   `json:"name"`
	Reasons []Reason `json:"reasons,omitempty"`
	Scores  []Score  `json:"scores,omitzero"`
	Total   *int64   `json:"total,omitempty"`
}

// Score is one plugin's weighted score.
type Score struct {
	Plugin string `json:"plugin"`
	Score  int64  `json:"score"`
}

func (v Verdict) name() string { return v.Name }

// Yes reports whether the pod fits.
func (e *Explanation) Yes() bool { return e.Fits }

// Summary implements [Answer].
func (e *Explanation) Summary(detail bool) Summary {
	fitting := where(e.Nodes, func(v Verdict) bool { return len(v.Reasons) == 0 })
	misses := e.Nodes[len(fitting):]
	pod, total := e.Namespace+"/"+e.Name, Count(len(e.Nodes), "node")
	var s Summary
	switch {
	case e.Fits:
		s.Verdict = fmt.Sprintf("%s fits on %d of %s, and %s scores best.", pod, len(fitting), total, fitting[0].Name)
	case len(fitting) > 0 || len(e.Nodes) == 0:
		s.Verdict = fmt.Sprintf("%s is not scheduled: %s", pod, e.Message)
	default:
		s.Verdict = fmt.Sprintf("%s fits on 0 of %s.", pod, total)
	}
	if e.Node != "" {
		s.Verdict += " It is on " + e.Node + " now."
	}
	if e.Among > 1 {
		s.Hint = fmt.Sprintf("This is one of %d new pods. For another, add its name; fit -o wide lists them.", e.Among)
	}
	s.Sections = []Section{
		scores(fitting, detail),
		objections(misses),
		nearest(misses, detail),
		listing("It would fit by preempting", e.Victims, detail),
	}
	return s
}

// scores has a column for each of the best nodes or, in detail, a row for every node.
func scores(nodes []Verdict, detail bool) Section {
	if len(nodes) == 0 {
		return Section{}
	}
	if !detail {
		nodes = nodes[:min(len(nodes), shortlist)]
	}
	grid := [][]string{{"NODE", "Total"}}
	for _, score := range nodes[0].Scores {
		grid[0] = append(grid[0], score.Plugin)
	}
	for _, node := range nodes {
		row := []string{node.Name, strconv.FormatInt(*node.Total, 10)}
		for _, score := range node.Scores {
			row = append(row, strconv.FormatInt(score.Score, 10))
		}
		grid = append(grid, row)
	}
	if !detail {
		grid = transpose(grid)
	}
	s := Section{Title: "Scores", Columns: grid[0]}
	for _, row := range grid[1:] {
		s.add(row...)
	}
	return s
}

func transpose(grid [][]string) [][]string {
	turned := make([][]string, len(grid[0]))
	for _, row := range grid {
		for i, cell := range row {
			turned[i] = append(turned[i], cell)
		}
	}
	return turned
}

// objections counts the nodes that each reason rules out. A node may have several.
func objections(misses []Verdict) Section {
	var single []Verdict
	for _, node := range misses {
		for one := range slices.Chunk(node.Reasons, 1) {
			single = append(single, Verdict{Name: node.Name, Reasons: one})
		}
	}
	s := Section{Title: "Reasons", Columns: []string{"NODES", "PLUGIN", "REASON", "ON"}}
	for _, same := range largestFirst(single, func(v Verdict) [2]string { return [2]string{v.Reasons[0].Plugin, v.Reasons[0].Message} }) {
		s.add(strconv.Itoa(len(same)), same[0].Reasons[0].Plugin, same[0].Reasons[0].Message, some(pluck(same, Verdict.name), 2))
	}
	return s
}

// nearest says what is in the way on each node. Nodes with the same story share a row.
func nearest(misses []Verdict, detail bool) Section {
	s := Section{Title: "Nearest misses"}
	groups := groupBy(misses, func(v Verdict) string {
		if detail {
			return v.Name
		}
		return strings.Join(v.story(), "\n")
	})
	if !detail {
		groups = groups[:min(len(groups), 2*shortlist)]
	}
	for _, same := range groups {
		s.add(some(pluck(same, Verdict.name), few))
		s.note(same[0].story()...)
	}
	return s
}

func (v Verdict) story() (lines []string) {
	for _, reason := range v.Reasons {
		lines = append(lines, reason.Message)
		for _, detail := range reason.Details {
			lines = append(lines, "  "+detail)
		}
	}
	return lines
}
