// Package framework runs kube-scheduler's own plugins for one pod at a time
// against a snapshot. Most programs want package simulator, which is built on it.
//
//	cycle, err := f.Begin(ctx, pod)              // PreFilter
//	node, err := cycle.Find(framework.Search{})  // Filter and Score
//	binding, err := cycle.Bind(node)             // Reserve, into the snapshot
//
// Every verdict and score comes from a plugin. The speed comes from showing a
// plugin only the part of the cluster that can matter to the pod, and from not
// asking again what cannot have changed. Plain turns all of that off.
package framework

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/kube-whatif/whatif/internal/informer"
	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

var (
	// ErrClosed means that the Framework has been closed.
	ErrClosed = errors.New("the framework is closed")
	// ErrStale means that a Cycle was used after a write to the snapshot, or
	// after the next cycle began.
	ErrStale = errors.New("the scheduling cycle is out of date")
)

// Framework is a scheduler's profiles, bound to one snapshot. It is for one
// goroutine, and using it counts as writing to the snapshot.
type Framework struct {
	options
	snapshot *snapshot.Snapshot
	store    *store.Store
	nodes    *nodes.Table
	profiles []*profile
	hubs     []*informer.Hub
	cancel   context.CancelFunc // nil once closed
	current  *Cycle

	mountedClaimWrites uint64
	stopWatching       func() // for those writes, or nil

	key      memo.Key // scratch
	trimmer  trimmer
	accounts accounts
	statuses statusPool
	scratch  scoreScratch
}

// The scheduler's runtime needs its metrics to exist. Making them again would
// detach those that a host program has registered.
var initMetrics = sync.OnceFunc(func() {
	if metrics.PluginEvaluationTotal == nil {
		metrics.InitMetrics()
	}
})

// New returns a framework with the default profile, unless options say
// otherwise. Feature gates are the process's, and must be set before.
func New(snap *snapshot.Snapshot, opts ...Option) (*Framework, error) {
	initMetrics()
	f := &Framework{snapshot: snap}
	f.store, f.nodes = snap.Internals()
	for _, option := range opts {
		option(&f.options)
	}
	config, err := f.resolveConfig()
	if err != nil {
		return nil, err
	}

	var ctx context.Context
	ctx, f.cancel = context.WithCancel(context.Background())
	for i := range config.Profiles {
		p, err := f.newProfile(ctx, &config.Profiles[i], config.PercentageOfNodesToScore)
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("scheduler profile %q: %w", config.Profiles[i].SchedulerName, err)
		}
		f.profiles = append(f.profiles, p)
	}
	return f, nil
}

// Close ends the plugins' context and closes those that are io.Closers.
func (f *Framework) Close() error {
	if f.cancel == nil {
		return nil
	}
	f.cancel()
	f.cancel, f.current = nil, nil
	for _, hub := range f.hubs {
		hub.Close()
	}
	if f.stopWatching != nil {
		f.stopWatching()
	}
	var errs []error
	for _, p := range f.profiles {
		errs = append(errs, p.runtime.Close())
	}
	return errors.Join(errs...)
}

// Handles reports whether a profile has the pod's scheduler name.
func (f *Framework) Handles(pod *v1.Pod) bool { return f.profileFor(pod) != nil }

func (f *Framework) profileFor(pod *v1.Pod) *profile {
	name := cmp.Or(pod.Spec.SchedulerName, v1.DefaultSchedulerName)
	for _, p := range f.profiles {
		if p.name == name {
			return p
		}
	}
	if f.anySchedulerName {
		return f.profiles[0]
	}
	return nil
}

func (f *Framework) newHub(quiet bool) *informer.Hub {
	hub := informer.NewHub(f.store)
	hub.Quiet = quiet
	f.hubs = append(f.hubs, hub)
	return hub
}
