package framework

import (
	"context"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/dynamic-resource-allocation/structured"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"

	"github.com/kube-whatif/whatif/dra"
	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
)

// devices drives DynamicResources. The plugin reads slices and allocations in
// PreFilter, so the shortcut gives each node a PreFilter of its own, on that
// node's view. The outcome stands while the node and its view do.
type devices struct {
	f       *Framework
	plugin  *dynamicresources.DynamicResources
	manager deviceManager
	classes memo.Cache[claimClass]

	class     claimClass // of the current pod
	last      *v1.Node   // tried last, in this cycle
	lastState *state
}

// A claimClass is the attempts of pods that ask for the same devices, by node.
type claimClass map[string]attempt

type attempt struct {
	node   *v1.Node
	view   *dra.View
	status *fwk.Status
	score  int64
}

func newDevices(f *Framework, h *handle) *devices {
	d := &devices{f: f, classes: memo.Cache[claimClass]{Limit: 128}}
	d.manager = deviceManager{Manager: f.snapshot.DRA(), ResourceClaimTracker: f.snapshot.ResourceClaims()}
	h.dra = &d.manager
	return d
}

func (d *devices) attach(pl *plugin) {
	d.plugin = pl.instance.(*dynamicresources.DynamicResources)
	pl.reserve = pl.unlessSkipped(d.reserve)
	// With this gate the plugin also reads the node's pods and their devices.
	if d.f.plain || utilfeature.DefaultFeatureGate.Enabled(features.DRANodeAllocatableResources) {
		return
	}
	pl.filter = d.filter
	pl.uniform = pl.skippedIn
	pl.preFilter = func(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
		d.class, d.last = nil, nil
		if c.shape == nil || len(c.pod.Spec.ResourceClaims) > 0 {
			return d.preFilter(c)
		}
		// Without claims, the shape decides whether the plugin has work to do.
		recording := &c.shape.preFilter[pl.index]
		result, status := recording.do(c, d.preFilter)
		recording.done = status.IsSkip()
		return result, status
	}
	pl.score = func(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
		if d.class == nil {
			return d.plugin.Score(ctx, state, pod, node)
		}
		return d.class[node.Node().Name].score, nil
	}
}

var noDevices = &dra.View{Allocated: &structured.AllocatedState{}}

// preFilter checks the pod's claims, for which it needs no devices.
func (d *devices) preFilter(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
	d.manager.view, d.manager.pod = noDevices, c.pod
	result, status := d.plugin.PreFilter(c.ctx, c.state, c.pod, nil)
	if status.IsSuccess() {
		d.class = d.classOf(c.pod)
	}
	return result, status
}

// classOf returns the shared class of a pod whose claims are all unallocated.
// An allocated claim brings in its own devices and the clock, so such a pod is
// a class of its own, for one cycle.
func (d *devices) classOf(pod *v1.Pod) claimClass {
	d.classes.Follow(d.f.store.Version(deviceClassKind))
	claims := claimsOf(d.f.store, pod)
	if len(sets.New(claims...)) < len(claims) || slices.ContainsFunc(claims, allocated) ||
		slices.ContainsFunc(d.manager.ClaimsOwnedBy(pod.UID), forExtendedResources) {
		return claimClass{}
	}
	key := &d.f.key
	key.Reset()
	nodes.WriteRequests(key, pod)
	for _, claim := range claims {
		key.Message(&claim.Spec)
	}
	class, found := d.classes.Get(key)
	if !found || len(*class) > 2*d.f.nodes.Len() {
		*class = claimClass{}
	}
	return *class
}

func claimsOf(s *store.Store, pod *v1.Pod) (claims []*resourcev1.ResourceClaim) {
	for name := range resourceclaim.PodClaims(pod) {
		if claim := store.Get[*resourcev1.ResourceClaim](s, pod.Namespace, name); claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

func allocated(claim *resourcev1.ResourceClaim) bool { return claim.Status.Allocation != nil }

func forExtendedResources(claim *resourcev1.ResourceClaim) bool {
	return claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "true"
}

func (d *devices) filter(ctx context.Context, _ fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	name := node.Node().Name
	view := d.manager.View(name)
	if a := d.class[name]; a.node == node.Node() && a.view == view {
		return a.status
	}
	a := attempt{node: node.Node(), view: view, status: d.try(ctx, pod, node)}
	if a.status.IsSuccess() {
		a.score, a.status = d.plugin.Score(ctx, d.lastState, pod, node)
	}
	// A reason that names a claim is no good to another pod.
	if a.status.IsSuccess() || a.status.IsRejected() && ctx.Err() == nil && !strings.Contains(a.status.Message(), pod.Namespace+"/") {
		d.class[name] = a
	}
	return a.status
}

// try runs the plugin for one node, and leaves its state in lastState.
func (d *devices) try(ctx context.Context, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	d.last, d.lastState, d.manager.view = node.Node(), &state{}, d.manager.View(node.Node().Name)
	if _, status := d.plugin.PreFilter(ctx, d.lastState, pod, nil); !status.IsSuccess() {
		return status
	}
	return d.plugin.Filter(ctx, d.lastState, pod, node)
}
