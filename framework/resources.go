package framework

import (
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
			// NodeResourcesBalancedAllocation has no CEL cache for a class's selector.
			pl.score = crashAsError(current.Score, "an extended resource that devices back")
		}
		return current.PreScore(c.ctx, c.state, c.pod, feasible)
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
