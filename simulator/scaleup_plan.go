package simulator

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// A planner looks for the best basket of nodes. Packing proposes one, and a
// replay of the queue with all its nodes in place is the judge.
type planner struct {
	*Simulator
	options  ScaleUpOptions
	queue    *queue
	factory  *workload.Factory
	supplies []*supply
	bought   basket            // in the snapshot right now
	sketched []snapshot.Change // pods that count on its nodes, but that it does not hold
	existing int               // nodes before any was bought
	effort   int               // left for improving on a plan that holds

	demands []*demand
	others  []*v1.Pod // in the queue, but nothing is bought for them
	scalars []v1.ResourceName

	// Each of these can make a later node, or the queue's order, undo a placement.
	gangs, spreads, daemonTerms bool
}

func newPlanner(ctx context.Context, q *queue, groups []*nodegroup.NodeGroup, options ScaleUpOptions) (*planner, error) {
	p := &planner{
		Simulator: q.sim, options: options, queue: q,
		factory: workload.NewFactory(q.sim.snapshot), bought: make(basket, len(groups)), existing: q.sim.nodes.Len(),
	}
	for i, group := range groups {
		p.supplies = append(p.supplies, newSupply(group, i))
	}
	if err := p.classify(ctx); err != nil {
		return nil, err
	}
	return p, p.appraise(ctx)
}

func (p *planner) plan(ctx context.Context) (*outcome, error) {
	p.effort = maxEffort
	best, err := p.propose(ctx, strategy{p.supplies, p.demands}, nil)
	if err != nil {
		return nil, err
	}
	for _, alternative := range p.alternatives(best) {
		if best, err = p.propose(ctx, alternative, best); err != nil {
			return nil, err
		}
	}
	if best, err = p.trim(ctx, best); err != nil {
		return nil, err
	}
	return p.search(ctx, best)
}

// A strategy is the supplies to buy from, and the order in which to pack.
type strategy struct {
	supplies []*supply
	order    []*demand
}

// alternatives returns other ways to pack that might beat an outcome: from one
// supply alone and, where the limits leave pods out, the smallest pods first.
func (p *planner) alternatives(best *outcome) (list []strategy) {
	if len(p.supplies) == 1 && best.placed == p.queue.counted {
		return nil
	}
	bound := p.newBound(best)
	for g, s := range p.supplies {
		alone := make(basket, len(p.supplies))
		alone[g] = min(s.limit, p.queue.counted)
		if best.placed == bound.hopeful {
			alone[g] = min(alone[g], int(min(best.cost/max(s.cost, negligible), float64(alone[g]))))
		}
		if len(p.supplies) > 1 && alone[g] > 0 && bound.mayPlace(alone) >= best.placed {
			list = append(list, strategy{p.supplies[g : g+1], p.demands})
		}
	}
	if best.placed < bound.hopeful && p.options.Packed && len(p.demands) > 1 {
		order := slices.Clone(p.demands)
		slices.SortStableFunc(order, func(a, b *demand) int {
			return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.price, b.price))
		})
		list = append(list, strategy{p.supplies, order})
	}
	return list
}

// dropGangs takes the later half of the gangs that an outcome has no place for out
// of the demands, and reports whether there were any.
func (p *planner) dropGangs(o *outcome) bool {
	if !p.gangs || o.basket.nodes() == 0 {
		return false
	}
	demanded := sets.New[int]()
	for _, d := range p.demands {
		demanded.Insert(d.pods...)
	}
	failed := slices.DeleteFunc(slices.Clone(p.queue.units), func(u unit) bool {
		return snapshot.PodGroupOf(p.queue.pods[u[0]]) == "" || !demanded.HasAny(u...) ||
			slices.ContainsFunc(u, func(i int) bool { return i < len(o.placements) && o.placements[i].Fits() })
	})
	dropped := sets.New(slices.Concat(failed[len(failed)/2:]...)...)
	p.demands = slices.DeleteFunc(p.demands, func(d *demand) bool { return dropped.Has(d.pods[0]) })
	return len(failed) > 0
}
