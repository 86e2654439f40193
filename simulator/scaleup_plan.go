package simulator

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/framework"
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

// An outcome is what becomes of the counted pods with a basket of nodes.
type outcome struct {
	basket     basket
	cost       float64
	placements []Placement
	placed     int
	changes    []snapshot.Change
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

func (p *planner) outcomeOf(fork *snapshot.Fork, placements []Placement) *outcome {
	o := &outcome{basket: slices.Clone(p.bought), cost: p.costOf(p.bought), placements: slices.Clone(placements)}
	o.changes = append(fork.Changes(), p.sketched...)
	for _, placement := range placements {
		if placement.Fits() {
			o.placed++
		}
	}
	return o
}

// better returns the outcome that places more, or costs less, or has fewer nodes.
func better(a, b *outcome) *outcome {
	if a == nil || b != nil && cmp.Or(cmp.Compare(a.placed, b.placed), cmp.Compare(b.cost, a.cost), cmp.Compare(b.basket.nodes(), a.basket.nodes())) < 0 {
		return b
	}
	return a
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

// propose packs the pods, and then adds nodes until the plan holds in a replay.
// It returns that outcome, or best if that is better.
func (p *planner) propose(ctx context.Context, how strategy, best *outcome) (*outcome, error) {
	proposal, err := p.firstProposal(ctx, how)
	if err != nil {
		return nil, err
	}
	if p.options.Packed && !p.gangs && !p.spreads && !p.daemonTerms && len(p.others) == 0 {
		return better(best, proposal), nil
	}
	stalled, left := false, p.queue.counted
	for best == nil || proposal.placed > best.placed || proposal.placed == best.placed && p.costOf(proposal.basket) < best.cost {
		var replayed *outcome
		if replayed, proposal, err = p.replayAndPack(ctx, proposal, how); err != nil {
			return nil, err
		}
		best = better(best, replayed)
		had := replayed.basket
		added, helped := proposal.basket.nodes()-had.nodes(), proposal.placed-replayed.placed
		stalled, left = stalled || helped > left/2, helped
		stride := 1.0
		if added > 0 && stalled && !p.options.Packed {
			stride = max(stride, p.shortfall(replayed, proposal)*float64(p.existing+had.nodes())/float64(added))
		}
		for g, n := range proposal.basket {
			proposal.basket[g] = min(had[g]+int(stride*float64(n-had[g])), p.supplies[g].limit, len(p.queue.pods))
		}
		if proposal.basket.nodes() <= had.nodes() {
			break
		}
	}
	return best, nil
}

// shortfall is for when more nodes hardly help, because scoring puts small pods
// on each before the large ones come. If the empty nodes ran out at some point
// of the queue, it takes as many more in proportion to last until its end. The
// result is a fraction of the nodes that there are, and at most one.
func (p *planner) shortfall(replayed, proposal *outcome) float64 {
	first, last := 0, 0
	for position, u := range p.queue.units {
		if i := u[0]; i < p.queue.counted && !replayed.placements[i].Fits() && proposal.placements[i].Fits() {
			first, last = cmp.Or(first, position+1), position+1
		}
	}
	return min(float64(last-first)/float64(max(first, 1)), 1)
}

func (p *planner) firstProposal(ctx context.Context, how strategy) (*outcome, error) {
	fork := p.snapshot.Fork()
	defer fork.Revert()
	if _, err := p.Fit(ctx, p.others, IgnorePending(), WithoutPreemption(), WithoutReasons(), FirstFit()); err != nil {
		return nil, err
	}
	placements := make([]Placement, p.queue.counted)
	for i := range placements {
		placements[i].Pod = p.queue.pods[i]
	}
	if err := p.pack(ctx, how, placements); err != nil {
		return nil, err
	}
	return p.outcomeOf(fork, placements), nil
}

// replayAndPack replays a proposal, and proposes more for the pods left over.
func (p *planner) replayAndPack(ctx context.Context, proposal *outcome, how strategy) (replayed, next *outcome, err error) {
	fork := p.snapshot.Fork()
	defer fork.Revert()
	placements, err := p.runWith(ctx, proposal.basket, proposal.placements)
	if err != nil {
		return nil, nil, err
	}
	replayed = p.outcomeOf(fork, placements)
	if err := p.pack(ctx, how, placements); err != nil {
		return nil, nil, err
	}
	return replayed, p.outcomeOf(fork, placements), nil
}

// replay returns the outcome of a basket, at the cost of some effort.
func (p *planner) replay(ctx context.Context, b basket, proposed []Placement) (*outcome, error) {
	p.effort -= p.replayEffort(b)
	fork := p.snapshot.Fork()
	defer fork.Revert()
	placements, err := p.runWith(ctx, b, proposed)
	if err != nil {
		return nil, err
	}
	return p.outcomeOf(fork, placements), nil
}

// runWith adds a basket's nodes and runs the queue. In a packed plan, each pod
// tries the node that was proposed for it first.
func (p *planner) runWith(ctx context.Context, b basket, proposed []Placement) ([]Placement, error) {
	if err := p.stock(ctx, b); err != nil {
		return nil, err
	}
	q := *p.queue
	o := placeOptions{noPreemption: true, noReasons: true, progress: p.options.Progress}
	if p.options.Packed {
		o.search = framework.Search{FirstFit: true, InOrder: true}
		q.hints = make([]string, len(q.pods))
		for i, placement := range proposed {
			q.hints[i] = placement.Node
		}
	}
	result, err := q.run(ctx, &o)
	if err != nil {
		return nil, err
	}
	return result.Pods, nil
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
