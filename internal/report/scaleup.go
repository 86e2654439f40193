package report

import (
	"fmt"
	"strconv"

	v1 "k8s.io/api/core/v1"
)

// ScaleUp answers "which nodes must be added for these pods?".
type ScaleUp struct {
	Fit
	NewNodes []NewNode `json:"newNodes"`
	// Cost is nil if the groups have no costs.
	Cost *float64 `json:"cost"`
	// Taken counts the new nodes that only other pending pods land on.
	Taken int `json:"-"`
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
	s := Summary{Verdict: verdict + ".", Sections: append([]Section{u.purchases()}, u.sections(detail)...)}
	if u.Taken > 0 {
		s.Hint = fmt.Sprintf("Pending pods that are ahead in the queue take %d of the new nodes.", u.Taken)
	}
	return s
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
