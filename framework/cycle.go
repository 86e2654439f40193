package framework

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/kube-whatif/whatif/snapshot"
)

// NodeInfo is the scheduler's account of a node, as Snapshot.Node returns it.
type NodeInfo = framework.NodeInfo

// Cycle is one attempt to schedule one pod. It is good until the snapshot is
// written to or the next cycle begins. The statuses that it returns are shared:
// do not edit them.
type Cycle struct {
	f       *Framework
	profile *profile
	ctx     context.Context //nolint:containedctx // a cycle is one call in several steps
	pod     *v1.Pod
	state   *state
	shape   *shape // nil if nothing may be remembered
	version uint64 // of the store

	rejected  *fwk.Status      // by PreFilter, for all nodes
	only      sets.Set[string] // the nodes that PreFilter left, or nil for all
	narrowers []string         // the plugins that left only some

	skipped  []bool    // by plugin index: PreFilter said Skip
	filters  []*plugin // that were not skipped
	local    int       // how many of the first filters are local
	sizeless int       // and how many of those do not read the pod's requests
	nominees bool      // some pod is nominated to a node
	passed   *NodeInfo // the node that passed Filter last

	verdicts, sizelessVerdicts *verdicts // the shape's, or nil
	scanning                   bool      // the cycle is going through many nodes
	unknown                    int       // nodes met that had no verdict
	barred                     int       // nodes in a row that the sizeless filters rejected
	blank                      answer    // for a node whose answer is not kept

	// What the last search learned, for Preempt and Diagnose.
	unmatched    []slotStatus
	bySlot       []*fwk.Status
	noPreemption string
	hopeless     bool
}

// Begin starts a cycle, and runs PreFilter. The pod need not be in the snapshot.
func (f *Framework) Begin(ctx context.Context, pod *v1.Pod) (*Cycle, error) {
	return f.begin(ctx, pod, f.profileFor(pod))
}

// kubeletPlugins are the filters that a kubelet applies too.
var kubeletPlugins = []string{names.NodeName, names.NodeAffinity, names.NodePorts, names.NodeResourcesFit}

// BeginBound starts a cycle for a pod that is created with spec.nodeName. It
// never meets the scheduler, so only what its kubelet checks can reject it.
func (f *Framework) BeginBound(ctx context.Context, pod *v1.Pod) (*Cycle, error) {
	p := f.profiles[0]
	kubelet := func(all []*plugin) []*plugin {
		return slices.DeleteFunc(slices.Clone(all), func(pl *plugin) bool { return !slices.Contains(kubeletPlugins, pl.name) })
	}
	return f.begin(ctx, pod, &profile{name: p.name, count: p.count, preFilter: kubelet(p.preFilter), filter: kubelet(p.filter)})
}

func (f *Framework) begin(ctx context.Context, pod *v1.Pod, p *profile) (*Cycle, error) {
	if f.cancel == nil {
		return nil, ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &Cycle{f: f, profile: p, ctx: ctx, pod: snapshot.WithUID(pod), state: newState(), version: f.store.Writes()}
	f.current = c
	if p == nil {
		c.profile, c.rejected = &profile{}, noProfile(pod)
		return c, nil
	}
	if len(f.registry) > 0 {
		c.state.Write(framework.PodsToActivateKey, framework.NewPodsToActivate())
	}
	c.nominees = f.snapshot.HasNominations()
	if !f.plain {
		c.shape = p.shapes.of(f, c.pod, p.count)
	}
	if err := c.runPreFilters(); err != nil {
		return nil, err
	}
	// A plugin that was cut short has summed only part of the cluster.
	return c, ctx.Err()
}

func (c *Cycle) runPreFilters() error {
	c.skipped = make([]bool, c.profile.count)
	for _, pl := range c.profile.preFilter {
		result, status := c.runPreFilter(pl)
		switch {
		case status.IsSkip():
			c.skipped[pl.index] = true
		case status.IsSuccess():
			c.narrow(pl, result)
		case status.Code() == fwk.Unschedulable || status.Code() == fwk.UnschedulableAndUnresolvable:
			c.rejected = pl.verdict("PreFilter", status)
		default:
			return &PluginError{pl.name, "PreFilter", status.AsError()}
		}
		// After a resolvable rejection the rest still run, for preemption's sake.
		if c.rejected.Code() == fwk.UnschedulableAndUnresolvable {
			return nil
		}
	}

	c.filters = make([]*plugin, 0, len(c.profile.filter))
	for _, pl := range c.profile.filter {
		if pl.skippedIn(c) {
			continue
		}
		if pl.localFilter && c.local == len(c.filters) {
			if c.local++; c.sizeless == len(c.filters) && !pl.readsAccount {
				c.sizeless++
			}
		}
		c.filters = append(c.filters, pl)
	}
	if c.shape != nil && (!c.shape.verdicts.claim(c.local) || !c.shape.sizeless.claim(c.sizeless)) {
		c.shape = nil
	}
	if c.shape != nil {
		c.verdicts, c.sizelessVerdicts = c.shape.verdicts.ifEnabled(), c.shape.sizeless.ifEnabled()
	}
	return nil
}

func (c *Cycle) runPreFilter(pl *plugin) (*fwk.PreFilterResult, *fwk.Status) {
	if pl.localFilter && c.shape != nil {
		return c.shape.preFilter[pl.index].do(c, pl.preFilter)
	}
	return pl.preFilter(c)
}

// narrow keeps only the nodes that a PreFilter result allows.
func (c *Cycle) narrow(pl *plugin, result *fwk.PreFilterResult) {
	if result.AllNodes() {
		return
	}
	c.narrowers = append(c.narrowers, pl.name)
	slices.Sort(c.narrowers)
	c.only = result.Merge(&fwk.PreFilterResult{NodeNames: c.only}).NodeNames
	if len(c.only) > 0 {
		return
	}
	message := fmt.Sprintf("node(s) didn't satisfy plugin(s) %v simultaneously", c.narrowers)
	if len(c.narrowers) == 1 {
		message = "node(s) didn't satisfy plugin " + pl.name
	}
	c.rejected = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, message).WithPlugin(pl.name)
}

// excluded is the status of the nodes that PreFilter left out.
func (c *Cycle) excluded(also ...string) *fwk.Status {
	message := fmt.Sprintf("node(s) didn't satisfy plugin(s) %v", sets.List(sets.New(c.narrowers...).Insert(also...)))
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, message).WithPlugin(c.narrowers[0])
}

// Pod returns the pod that the cycle is for.
func (c *Cycle) Pod() *v1.Pod { return c.pod }

// FiltersBy reports whether the named plugin has anything to check for the pod.
func (c *Cycle) FiltersBy(name string) bool {
	return slices.ContainsFunc(c.filters, func(pl *plugin) bool { return pl.name == name })
}

// Rejected returns why PreFilter ruled out every node, or nil.
func (c *Cycle) Rejected() *fwk.Status { return c.rejected }

// ExcludedBy returns the plugins whose PreFilter named the only nodes to try,
// if node is not among those.
func (c *Cycle) ExcludedBy(node string) []string {
	if c.only == nil || c.only.Has(node) {
		return nil
	}
	return slices.Clone(c.narrowers)
}

func (c *Cycle) check() error {
	if c.f.current != c || c.version != c.f.store.Writes() {
		return ErrStale
	}
	return c.ctx.Err()
}

func (c *Cycle) slotOf(node string) (int, error) {
	slot, ok := c.f.nodes.Slot(node)
	if !ok {
		return 0, fmt.Errorf("node %s: %w", node, snapshot.ErrNotFound)
	}
	return slot, c.check()
}
