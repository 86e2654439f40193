package simulator

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/internal/store"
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
	begun    []basket          // that the strategies so far started from
	effort   int               // left for improving on a plan that holds

	demands   []*demand
	namesakes map[store.Key]store.Object // of the counted pods, in the snapshot
	others    []*v1.Pod                  // in the queue, but nothing is bought for them
	scalars   []v1.ResourceName
	zones     map[string]int // the existing nodes' number of values, by label

	// Each of these can make a later node, or the queue's order, undo a placement.
	gangs, spreads, daemonTerms bool
}

func newPlanner(ctx context.Context, q *queue, groups []*nodegroup.NodeGroup, options ScaleUpOptions) (*planner, error) {
	p := &planner{
		Simulator: q.sim, options: options, queue: q, zones: map[string]int{}, sketched: make([]snapshot.Change, 0, q.counted),
		factory: workload.NewFactory(q.sim.snapshot), bought: make(basket, len(groups)), existing: q.sim.nodes.Len(),
	}
	for i, group := range groups {
		p.supplies = append(p.supplies, newSupply(group, i))
	}
	if err := p.findNamesakes(); err != nil {
		return nil, err
	}
	if err := p.classify(ctx); err != nil {
		return nil, err
	}
	return p, p.appraise(ctx)
}

func (p *planner) plan(ctx context.Context) (*outcome, error) {
	p.begun = nil
	best, err := p.follow(ctx, strategy{supplies: p.supplies, order: p.demands}, nil)
	if err != nil {
		return nil, err
	}
	for _, alternative := range p.alternatives(best) {
		if best, err = p.follow(ctx, alternative, best); err != nil {
			return nil, err
		}
	}
	if !p.isQuickToReplay(best.basket) {
		if best, err = p.trim(ctx, best); err != nil {
			return nil, err
		}
	}
	return p.search(ctx, best)
}

// follow returns the outcome of a strategy, or best if that is better. It trims a
// small one first, which may make it the winner. Of large ones only the winner is trimmed.
func (p *planner) follow(ctx context.Context, how strategy, best *outcome) (*outcome, error) {
	o, err := p.propose(ctx, how, best)
	if o != nil && p.isQuickToReplay(o.basket) {
		o, err = p.trim(ctx, o)
	}
	return better(best, o), err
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
