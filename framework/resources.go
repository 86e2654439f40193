package framework

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/kube-whatif/whatif/internal/store"
)

var (
	nodeKind        = store.KindFor[*v1.Node]()
	sliceKind       = store.KindFor[*resourcev1.ResourceSlice]()
	deviceClassKind = store.KindFor[*resourcev1.DeviceClass]()
)

// attachResources serves the two plugins that score by resources. They are
// local, unless they score an extended resource, which devices may back. Then
// they read slices and claims, and remember nodes and devices by name.
func (f *Framework) attachResources(pl *plugin) {
	if !f.plain {
		attachLocal(pl)
		pl.readsAccount = true
	}
	if !slices.ContainsFunc(scoredResources(pl), func(r config.ResourceSpec) bool {
		return schedutil.IsDRAExtendedResourceName(v1.ResourceName(r.Name))
	}) {
		return
	}
	pl.localScore = false
	type scorer interface {
		fwk.PreScorePlugin
		fwk.ScorePlugin
	}
	current, builtAt := pl.instance.(scorer), uint64(0)
	pl.preScore = func(c *Cycle, feasible []fwk.NodeInfo) *fwk.Status {
		// A name may now mean another node or device, so start a fresh plugin.
		if now := f.store.Version(nodeKind) + f.store.Version(sliceKind); now != builtAt && f.store.Len(deviceClassKind) > 0 {
			fresh, err := pl.build()
			if err != nil {
				return fwk.AsStatus(err)
			}
			current, builtAt = fresh.(scorer), now
			pl.score = crashAsError(current.Score)
		}
		return current.PreScore(c.ctx, c.state, c.pod, feasible)
	}
}

type scoreFunc = func(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) (int64, *fwk.Status)

// crashAsError is for NodeResourcesBalancedAllocation, which has no CEL cache
// and so crashes on a resource whose device class has a selector.
func crashAsError(score scoreFunc) scoreFunc {
	return func(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (_ int64, status *fwk.Status) {
		defer func() {
			if cause := recover(); cause != nil {
				status = fwk.AsStatus(fmt.Errorf("kube-scheduler would crash on an extended resource that devices back: %v", cause))
			}
		}()
		return score(ctx, state, pod, node)
	}
}

func scoredResources(pl *plugin) []config.ResourceSpec {
	switch args := pl.args.(type) {
	case *config.NodeResourcesFitArgs:
		return args.ScoringStrategy.Resources
	case *config.NodeResourcesBalancedAllocationArgs:
		return args.Resources
	}
	return nil
}
