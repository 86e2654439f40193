package report

import (
	"fmt"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
)

// Fit answers "do these pods fit, and where?".
type Fit struct {
	Placed    int   `json:"placed"`
	Unplaced  int   `json:"unplaced"`
	Pods      []Pod `json:"pods"`
	Preempted []Pod `json:"preempted"`
	// Removed are the pods that a smaller size or a changed template takes away.
	Removed []Pod `json:"removed"`
	// Pending says that the pods are the cluster's pending ones, not those of files.
	Pending bool `json:"-"`
}

// Yes reports whether every pod has a node.
func (f *Fit) Yes() bool { return f.Unplaced == 0 }

// Summary implements [Answer].
func (f *Fit) Summary(detail bool) Summary {
	s := Summary{Verdict: f.verdict(), Sections: f.sections(detail)}
	if len(f.Preempted) > 0 {
		s.Verdict += fmt.Sprintf(", and %s %s preempted", Count(len(f.Preempted), "pod"), agree(len(f.Preempted), "is", "are"))
	}
	s.Verdict += "."
	if i := slices.IndexFunc(f.Pods, func(p Pod) bool { return len(p.Reasons) > 0 }); i >= 0 {
		s.Hint = "For each node's reasons, run explain with the same flags."
		if f.Pending {
			s.Hint = fmt.Sprintf("For each node's reasons, run explain %s/%s.", f.Pods[i].Namespace, f.Pods[i].Name)
		}
	}
	return s
}

func (f *Fit) verdict() string {
	noun := "new pod"
	if f.Pending {
		noun = "pending pod"
	}
	switch total := len(f.Pods); {
	case total == 0 && f.Pending:
		return "no pod is pending"
	case total == 0:
		return "the files bring no new pod"
	case f.Yes():
		return Count(total, noun) + agree(total, " fits", " fit")
	default:
		return fmt.Sprintf("%d of %s %s not fit", f.Unplaced, Count(total, noun), agree(f.Unplaced, "does", "do"))
	}
}

func (f *Fit) sections(detail bool) []Section {
	return []Section{
		placements(f.Pods, detail),
		failures("Unplaced", f.Pods, detail),
		listing("Preempted", f.Preempted, detail),
		listing("Removed first", f.Removed, detail),
		listing("Waiting for devices, which may yet fail", where(f.Pods, func(p Pod) bool { return p.AwaitsDevices }), detail),
	}
}

// ScaleUp answers "which nodes must be added for these pods?".
type ScaleUp struct {
	Fit
	NewNodes []NewNode `json:"newNodes"`
	// Cost is nil if the groups have no costs.
	Cost *float64 `json:"cost"`
}

// NewNode is a node to add.
type NewNode struct {
	Name        string          `json:"name"`
	Group       string          `json:"group"`
	Cost        *float64        `json:"cost,omitempty"`
	Allocatable v1.ResourceList `json:"-"`
}

// Summary implements [Answer].
func (u *ScaleUp) Summary(detail bool) Summary {
	verdict := u.verdict()
	switch {
	case len(u.NewNodes) > 0:
		if !u.Yes() {
			verdict += ", even"
		}
		verdict += " with " + Count(len(u.NewNodes), "new node")
		if u.Cost != nil {
			verdict += ", at a cost of " + price(*u.Cost)
		}
	case !u.Yes():
		verdict += ", and no new node would help"
	case len(u.Pods) > 0:
		verdict += " with no new node"
	}
	return Summary{Verdict: verdict + ".", Sections: append([]Section{u.purchases()}, u.sections(detail)...)}
}

func (u *ScaleUp) purchases() Section {
	s := Section{Columns: []string{"GROUP", "NEW NODES", "EACH"}}
	if u.Cost != nil {
		s.Columns = append(s.Columns, "COST")
	}
	for _, nodes := range groupBy(u.NewNodes, func(n NewNode) string { return n.Group }) {
		cells := []string{nodes[0].Group, strconv.Itoa(len(nodes)), resources(nodes[0].Allocatable)}
		if each := nodes[0].Cost; each != nil {
			cells = append(cells, price(*each*float64(len(nodes))))
		}
		s.add(cells...)
	}
	return s
}
