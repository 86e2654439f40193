package report

import (
	"fmt"
	"slices"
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
