package report

import (
	"fmt"
	"strconv"
)

// Capacity answers "how many more replicas fit?".
type Capacity struct {
	Workloads []Headroom `json:"workloads"`
}

// Headroom is how far one workload can grow, and what stops it.
type Headroom struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Kind      string   `json:"kind"`
	Replicas  int      `json:"replicas"`
	Message   string   `json:"message"`
	Reasons   []Reason `json:"reasons,omitempty"`
}

func (h Headroom) full() bool { return h.Replicas == 0 }

// Yes reports whether one more replica of each workload fits.
func (c *Capacity) Yes() bool { return len(where(c.Workloads, Headroom.full)) == 0 }

// Summary implements [Answer].
func (c *Capacity) Summary(bool) Summary {
	table := Section{Columns: []string{"NAMESPACE", "WORKLOAD", "MORE REPLICAS"}}
	stops := Section{Title: "What stops the next"}
	for _, h := range c.Workloads {
		table.add(h.Namespace, h.Kind+"/"+h.Name, strconv.Itoa(h.Replicas))
		stops.add(h.Namespace + "/" + h.Name)
		stops.note(h.Message)
	}
	s := Summary{Sections: []Section{table, stops}}
	switch full, first := len(where(c.Workloads, Headroom.full)), c.Workloads[0]; {
	case len(c.Workloads) == 1:
		s.Verdict = fmt.Sprintf("there is room for %s of %s/%s.", Count(first.Replicas, "more replica"), first.Kind, first.Name)
	case full == 0:
		s.Verdict = fmt.Sprintf("each of %d workloads can grow, if it grows alone.", len(c.Workloads))
	default:
		s.Verdict = fmt.Sprintf("%d of %d workloads cannot grow.", full, len(c.Workloads))
	}
	return s
}
