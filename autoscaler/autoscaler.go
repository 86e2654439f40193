// Package autoscaler implements Cluster Autoscaler's ClusterSnapshot on whatif's
// engine. Set it as AutoscalerOptions.ClusterSnapshot, and the autoscaler's own
// estimator and scale-down simulation run on it unchanged.
//
//	snap, err := autoscaler.NewClusterSnapshot(ctx, informerFactory)
//
// docs/cluster-autoscaler.md has the wiring, and lists where its answers differ
// from those of the autoscaler's own snapshot.
package autoscaler

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	fwk "k8s.io/kube-scheduler/framework"
	schedulerframework "k8s.io/kubernetes/pkg/scheduler/framework"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// ClusterSnapshot is a cluster in memory, for Cluster Autoscaler.
//
// It shares objects with its caller, and takes the same pointer to mean the same
// content: never edit what you have given to it or got from it. It edits nothing
// either, so a NodeInfo stays as it was when it was returned.
//
// Reads may run concurrently. A write must run alone, and CheckPredicates counts
// as one. A write that fails changes nothing.
//
// Fork and Commit cost O(1), Revert O(changes) and ListNodeInfos O(nodes).
type ClusterSnapshot struct {
	ctx       context.Context //nolint:containedctx // the interface's methods take none, and plugins log through it
	engine    *snapshot.Snapshot
	framework *framework.Framework
	sources   sources
	forks     []fork

	// The autoscaler may put pods of one name on several nodes, so pods are in the
	// table alone. All other objects go through the engine into the store.
	store *store.Store
	table *nodes.Table

	// listedCSINodes came from the informer, so plugins see them but NodeInfos,
	// from which the autoscaler makes templates, do not.
	listedCSINodes sets.Set[string]

	mu    sync.Mutex // guards infos
	infos nodes.Mirror[*ca.NodeInfo]
}

var _ clustersnapshot.ClusterSnapshot = (*ClusterSnapshot)(nil)

// Option configures a ClusterSnapshot.
type Option func(*options)

type options struct {
	config       *framework.Config
	noTaintRules bool
}

// WithSchedulerConfig uses the profiles of a KubeSchedulerConfiguration, such as
// AutoscalingOptions.SchedulerConfig. Nil means the default profile. Pods that
// name no profile of it get the first.
func WithSchedulerConfig(config *framework.Config) Option {
	return func(o *options) { o.config = config }
}

// WithoutDeviceTaintRules does not watch DeviceTaintRules. Use it if the API
// server does not serve them as resource.k8s.io/v1, or the autoscaler may not
// list them: their informer would never sync.
func WithoutDeviceTaintRules() Option { return func(o *options) { o.noTaintRules = true } }

// NewClusterSnapshot returns an empty snapshot.
//
// It registers informers with factory, so call it before factory.Start. Each
// SetClusterState reads what they hold then. Plugins log to the logger of ctx.
// The snapshot starts no goroutine, and needs no closing.
func NewClusterSnapshot(ctx context.Context, factory informers.SharedInformerFactory, opts ...Option) (*ClusterSnapshot, error) {
	var o options
	for _, option := range opts {
		option(&o)
	}
	engine, err := snapshot.New()
	if err != nil {
		return nil, err
	}
	s := &ClusterSnapshot{ctx: context.WithoutCancel(ctx), engine: engine}
	s.store, s.table = engine.Internals()
	s.table.Wrap = func(info *schedulerframework.PodInfo) fwk.PodInfo {
		return &ca.PodInfo{Pod: info.Pod, PodInfo: info, NeededResourceClaims: s.claimsOf(info.Pod)}
	}
	if s.framework, err = framework.New(engine, framework.WithConfig(o.config), framework.AnySchedulerName()); err != nil {
		return nil, fmt.Errorf("new cluster snapshot: %w", err)
	}
	s.sources = newSources(factory, !o.noTaintRules)
	return s, nil
}
