package framework

import (
	"maps"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
)

// An account stands for all nodes with the same totals, which is all that the two
// resource plugins read of a node. It is also one piece of memory: a scan of the
// nodes themselves mostly waits for the pointers to their totals.
type account struct {
	id                              uint64 // answers go by it, so that they keep no account alive
	shared                          bool   // it has come up twice, so its answers are worth keeping
	allocatable, requested, nonZero framework.Resource
	NodeInfo
}

type accounts struct {
	bySlot   nodes.Mirror[*account]
	byTotals memo.Cache[account]
	key      memo.Key
	opened   uint64
	nobody   []fwk.PodInfo // to be counted: an account keeps no node or pod alive
}

var bareNode = sync.OnceValue(func() (info NodeInfo) {
	info.SetNode(&v1.Node{})
	return info
})

func (a *accounts) open(node *NodeInfo) *account {
	a.key.Reset()
	a.key.Int(len(node.Pods))
	for _, r := range [...]*framework.Resource{node.Allocatable, node.Requested, node.NonZeroRequested} {
		for _, amount := range [...]int64{r.MilliCPU, r.Memory, r.EphemeralStorage, int64(r.AllowedPodNumber), int64(len(r.ScalarResources))} {
			a.key.Int64(amount)
		}
		if len(r.ScalarResources) == 0 {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(r.ScalarResources)) {
			a.key.String(string(name))
			a.key.Int64(r.ScalarResources[name])
		}
	}
	found, known := a.byTotals.Get(&a.key)
	if found.shared = known; !known {
		a.opened++
		found.id = a.opened
		for len(a.nobody) < len(node.Pods) {
			a.nobody = append(a.nobody, &framework.PodInfo{Pod: &v1.Pod{}})
		}
		found.allocatable, found.requested, found.nonZero = *node.Allocatable, *node.Requested, *node.NonZeroRequested
		found.NodeInfo, found.Pods = bareNode(), a.nobody[:len(node.Pods)]
		found.Allocatable, found.Requested, found.NonZeroRequested = &found.allocatable, &found.requested, &found.nonZero
	}
	return found
}

// An answer is what the resource plugins have said of one shape and one account.
type answer struct {
	filtered, scored bool
	status           *fwk.Status
	scores           rawScores
}

// answersPerPage is how many answers take as much memory as a page of verdicts.
const answersPerPage = 32

// accountAt returns what to show the resource plugins of the node in a slot, and
// what they have said of it, which the caller is to complete.
func (c *Cycle) accountAt(slot int) (*NodeInfo, *answer) {
	c.blank = answer{}
	// NodeResourcesFit looks for a pod that names its node among that node's pods.
	if !c.scanning || c.shape == nil || c.pod.Spec.NodeName != "" {
		return c.f.nodes.Infos()[slot], &c.blank
	}
	a := c.f.accounts.bySlot.At(c.f.nodes, slot, c.f.accounts.open)
	if !a.shared {
		return &a.NodeInfo, &c.blank
	}
	said := c.shape.answers[a.id]
	if said == nil {
		if len(c.shape.answers)%answersPerPage == 0 {
			c.profile.shapes.pages++
		}
		said = new(answer)
		c.shape.answers[a.id] = said
	}
	return &a.NodeInfo, said
}
