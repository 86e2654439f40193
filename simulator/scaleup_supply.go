package simulator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/workload"
)

// A supply is a node group as a plan draws on it.
type supply struct {
	*nodegroup.NodeGroup
	index   int
	cost    float64
	limit   int
	room    amounts // of a new node, after its DaemonSet pods
	stamped []stampedNode
	serial  int     // of the last name
	merit   float64 // as last measured: what a node's pods are worth for its cost
}

type stampedNode struct {
	node    *v1.Node
	objects []runtime.Object // the node too
	daemons []workload.Made
}

func newSupply(group *nodegroup.NodeGroup, index int) *supply {
	return &supply{
		NodeGroup: group,
		index:     index,
		cost:      ptr.Deref(group.Spec.Cost, group.Size()),
		limit:     ptr.Deref(group.Spec.MaxNewNodes, math.MaxInt),
	}
}

// A basket is a number of nodes from each supply.
type basket []int

func (b basket) nodes() (total int) {
	for _, n := range b {
		total += n
	}
	return total
}

func (p *planner) costOf(b basket) (cost float64) {
	for g, n := range b {
		cost += float64(n) * p.supplies[g].cost
	}
	// Sums of prices such as 0.1 must compare and print as people expect.
	return math.Round(cost*1e9) / 1e9
}

// buy adds a supply's next node in the last slot, with its DaemonSet pods.
func (p *planner) buy(ctx context.Context, s *supply) (slot int, err error) {
	if p.bought[s.index] == len(s.stamped) {
		if err := p.stamp(s); err != nil {
			return 0, err
		}
	}
	next := s.stamped[p.bought[s.index]]
	if err := p.snapshot.Add(next.objects...); err != nil {
		return 0, fmt.Errorf("node group %s: %w", s.Name, err)
	}
	p.bought[s.index]++
	p.store.OnRollback(func() { p.bought[s.index]-- })

	slot = p.nodes.Len() - 1
	for _, daemon := range next.daemons {
		if daemon.Refusal != "" {
			continue
		}
		if err := p.snapshot.Put(daemon.Objects...); err != nil {
			return 0, err
		}
		if err := p.placeDaemon(ctx, daemon.Pod, slot); err != nil {
			return 0, err
		}
	}
	return slot, nil
}

func (p *planner) stamp(s *supply) error {
	name := ""
	for name == "" || p.snapshot.Node(name) != nil {
		s.serial++
		name = fmt.Sprintf("%s-new-%d", s.Name, s.serial)
	}
	node, objects := s.Stamp(name)
	daemons, err := p.factory.DaemonPods(node)
	// If they do not all fit, those that would be preempted must come last.
	slices.SortStableFunc(daemons, func(a, b workload.Made) int {
		return cmp.Compare(corev1helpers.PodPriority(b.Pod), corev1helpers.PodPriority(a.Pod))
	})
	s.stamped = append(s.stamped, stampedNode{node, append(objects, node), daemons})
	return err
}

// stock buys a basket. The supplies take turns, as the scheduler's zones do.
func (p *planner) stock(ctx context.Context, b basket) error {
	for left := b.nodes(); left > 0; {
		for g, supply := range p.supplies {
			if p.bought[g] == b[g] {
				continue
			}
			if _, err := p.buy(ctx, supply); err != nil {
				return err
			}
			left--
		}
	}
	return ctx.Err()
}

// withNewNode calls use while the cluster has one more node of a supply, even
// beyond its limit.
func (p *planner) withNewNode(ctx context.Context, s *supply, use func(node string, atLimit bool) error) error {
	fork := p.snapshot.Fork()
	defer fork.Revert()
	atLimit := p.bought[s.index] >= s.limit
	slot, err := p.buy(ctx, s)
	if err != nil {
		return err
	}
	return use(p.nodes.Infos()[slot].Node().Name, atLimit)
}
