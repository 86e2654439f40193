package framework

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Rejection is why a pod does not fit.
type Rejection struct {
	// Message is what the scheduler would record on the pod.
	Message string
	// Reasons holds the same as data, the most common first.
	Reasons []Reason
}

// Reason is one objection, and the number of nodes that it rules out.
type Reason struct {
	Plugin  string
	Message string
	Nodes   int
}

// RejectionFrom returns the rejection of so many nodes by one status.
func RejectionFrom(status *fwk.Status, nodes int) *Rejection {
	return &Rejection{Message: status.Message(), Reasons: tally{status: nodes}.reasons()}
}

// Diagnose says why Find found no node. The message ends as the scheduler's
// does, with why preemption is no help, if Preempt has been tried.
func (c *Cycle) Diagnose(search Search) (*Rejection, error) {
	statuses, err := c.statuses(search)
	if err != nil {
		return nil, err
	}
	counts, total := tally{}, 0
	for i := 0; i < len(statuses); {
		run := i + 1
		for run < len(statuses) && statuses[run] == statuses[i] {
			run++
		}
		if statuses[i] != nil {
			counts[statuses[i]] += run - i
			total += run - i
		}
		i = run
	}
	if c.f.nodes.Len() == 0 {
		return &Rejection{Message: "no nodes available to schedule pods"}, nil
	}
	message := counts.summary()
	if c.rejected != nil {
		message = c.rejected.Message()
	}
	if message = unavailable(total, message); c.noPreemption != "" {
		message += " preemption: " + c.noPreemption
	}
	return &Rejection{Message: message, Reasons: counts.reasons()}, nil
}

// statuses returns the rejection of each slot. It is nil for a node that the
// search does not cover, or that fits.
func (c *Cycle) statuses(search Search) ([]*fwk.Status, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	if c.bySlot != nil {
		return c.bySlot, nil
	}
	statuses := make([]*fwk.Status, c.f.nodes.Len())
	for _, u := range c.unmatched {
		statuses[u.slot] = u.status
	}
	var excluded *fwk.Status
	if c.only != nil {
		// The scheduler lists with the narrowers whatever refused the nominated node.
		var also []string
		if slot, ok := c.f.nodes.Slot(c.pod.Status.NominatedNodeName); ok && statuses[slot] != nil {
			also = []string{statuses[slot].Plugin()}
		}
		excluded = c.excluded(also...)
	}
	for slot, node := range c.f.nodes.Infos() {
		switch {
		case statuses[slot] != nil || !c.covers(search, slot):
		case c.rejected != nil:
			statuses[slot] = c.rejected
		case excluded != nil && !c.only.Has(node.Node().Name):
			statuses[slot] = excluded
		default:
			var err error
			if statuses[slot], err = outcome(c.filter(slot)); err != nil {
				return nil, err
			}
		}
	}
	c.bySlot = statuses
	return statuses, c.ctx.Err()
}

// tally counts nodes by status.
type tally map[*fwk.Status]int

func (t tally) reasons() []Reason {
	counts := map[Reason]int{}
	for status, nodes := range t {
		for _, message := range status.Reasons() {
			counts[Reason{Plugin: status.Plugin(), Message: message}] += nodes
		}
	}
	reasons := make([]Reason, 0, len(counts))
	for reason, nodes := range counts {
		reason.Nodes = nodes
		reasons = append(reasons, reason)
	}
	slices.SortFunc(reasons, func(a, b Reason) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Plugin, b.Plugin))
	})
	return reasons
}

// summary lists the reasons in the format of the scheduler's FitError, which
// would need a map entry for every node.
func (t tally) summary() string {
	counts := map[string]int{}
	for _, reason := range t.reasons() {
		counts[reason.Message] += reason.Nodes
	}
	var parts []string
	for message, nodes := range counts {
		if nodes > 0 {
			parts = append(parts, fmt.Sprint(nodes, " ", message))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

func unavailable(nodes int, why string) string {
	message := fmt.Sprintf(framework.NoNodeAvailableMsg+":", nodes)
	if why != "" {
		message += " " + why + "."
	}
	return message
}
