package framework

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// A plugin is the calls that a cycle makes to one scheduler plugin. They start
// as its own methods, and a shortcut may put itself in front of any of them.
type plugin struct {
	name     string
	index    int  // within the profile
	foreign  bool // out of tree
	weight   int64
	args     runtime.Object
	instance fwk.Plugin
	build    func() (fwk.Plugin, error)

	preFilter  func(*Cycle) (*fwk.PreFilterResult, *fwk.Status)
	extensions fwk.PreFilterExtensions
	filter     func(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status
	preScore   func(*Cycle, []fwk.NodeInfo) *fwk.Status
	score      scoreFunc
	normalize  fwk.ScoreExtensions
	reserve    reserveFunc

	// localFilter and localScore say that the plugin reads only the pod's shape
	// and the one node, and keeps nothing, so that its answers can be remembered.
	localFilter, localScore bool
	// readsAccount says that of the node, a local plugin reads only the totals. The
	// other local plugins do not read the pod's requests.
	readsAccount bool
	column       int // of its score in rawScores
	// uniform, if set, reports that in this cycle all nodes get one raw score.
	uniform func(*Cycle) bool
	// shownAs, if set, returns after PreScore what to score in place of each node.
	shownAs func() []fwk.NodeInfo
}

// skippedIn reports whether the plugin's PreFilter found nothing to do in a cycle.
func (pl *plugin) skippedIn(c *Cycle) bool { return c.skipped[pl.index] }

type reserveFunc = func(*Cycle, *Binding) *fwk.Status

// unlessSkipped is for a plugin that reserves only what its PreFilter found.
func (pl *plugin) unlessSkipped(reserve reserveFunc) reserveFunc {
	return func(c *Cycle, b *Binding) *fwk.Status {
		if pl.skippedIn(c) {
			return nil
		}
		return reserve(c, b)
	}
}

// wire makes a plugin's calls the plain methods of instance.
func (f *Framework) wire(pl *plugin, instance fwk.Plugin) {
	pl.instance = instance
	if p, ok := instance.(fwk.PreFilterPlugin); ok {
		pl.extensions = p.PreFilterExtensions()
		pl.preFilter = func(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
			all, _ := f.nodes.Lister().List()
			return p.PreFilter(c.ctx, c.state, c.pod, all)
		}
	}
	if p, ok := instance.(fwk.FilterPlugin); ok {
		pl.filter = p.Filter
		if pl.foreign {
			pl.filter = func(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
				return p.Filter(ctx, state, pod, f.withImages(node))
			}
		}
	}
	if p, ok := instance.(fwk.PreScorePlugin); ok {
		pl.preScore = func(c *Cycle, feasible []fwk.NodeInfo) *fwk.Status {
			return p.PreScore(c.ctx, c.state, c.pod, feasible)
		}
	}
	if p, ok := instance.(fwk.ScorePlugin); ok {
		pl.normalize = p.ScoreExtensions()
		pl.score = p.Score
		if pl.foreign || pl.name == names.ImageLocality {
			pl.score = func(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
				return p.Score(ctx, state, pod, f.withImages(node))
			}
		}
	}
	if p, ok := instance.(fwk.ReservePlugin); ok {
		pl.reserve = func(c *Cycle, b *Binding) *fwk.Status {
			node := b.Pod.Spec.NodeName
			f.store.OnRollback(func() { p.Unreserve(context.WithoutCancel(c.ctx), c.state, b.Pod, node) })
			return p.Reserve(c.ctx, c.state, b.Pod, node)
		}
	}
}

func (f *Framework) withImages(node fwk.NodeInfo) fwk.NodeInfo {
	if info, ok := node.(*NodeInfo); ok {
		return f.nodes.WithImages(info)
	}
	return node
}

// adapt prepares the handle of an in-tree plugin, and returns what to do once
// the plugin has been built with it.
func (f *Framework) adapt(name string, h *handle) (attach func(*plugin)) {
	// These have a part to play in binding, so they are needed in plain mode too.
	switch name {
	case names.DynamicResources:
		return newDevices(f, h).attach
	case names.VolumeBinding:
		return newVolumes(f, h).attach
	case names.NodeResourcesFit, names.NodeResourcesBalancedAllocation:
		return f.attachResources
	}
	if f.plain {
		return func(*plugin) {}
	}
	switch name {
	case names.NodeName, names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity, names.NodePorts:
		return attachLocal
	case names.PodTopologySpread:
		return newSpread(f, h).attach
	case names.InterPodAffinity:
		return newAffinity(f, h).attach
	case names.ImageLocality:
		return newImages(f, h).attach
	case names.NodeVolumeLimits:
		return func(pl *plugin) {
			withoutNodeList(pl)
			f.rememberVolumes(pl)
		}
	case names.VolumeRestrictions, names.VolumeZone, names.NodeDeclaredFeatures:
		return withoutNodeList
	}
	return func(*plugin) {}
}

// withoutNodeList is for plugins whose PreFilter ignores its list of nodes.
func withoutNodeList(pl *plugin) {
	if p, ok := pl.instance.(fwk.PreFilterPlugin); ok {
		pl.preFilter = func(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
			return p.PreFilter(c.ctx, c.state, c.pod, nil)
		}
	}
}

func attachLocal(pl *plugin) {
	withoutNodeList(pl)
	pl.localFilter, pl.localScore = true, true
}
