// Package simulator answers questions about a cluster with kube-scheduler's own
// plugins: whether pods fit and where, which nodes to add, which can go.
//
//	sim, err := simulator.New(snap)
//	defer sim.Close()
//	placement, err := sim.Schedule(ctx, pod)
//
// "It does not fit" is a result; an error is a failure, and leaves the snapshot
// as it was. Schedule and Fit place pods in the snapshot: fork it first to take
// them back. Every other method leaves it alone, and a plan is carried out with
// snap.Apply(plan.Changes).
package simulator

import (
	"errors"
	"slices"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// ErrUnsupported means that the input needs a feature gate that is off, or a
// scheduler feature that is not simulated.
var ErrUnsupported = errors.New("unsupported")

// Simulator asks questions of one snapshot. It is for one goroutine, and each
// call counts as a write to the snapshot. For parallel work, use Clone.
type Simulator struct {
	snapshot  *snapshot.Snapshot
	store     *store.Store
	nodes     *nodes.Table
	framework *framework.Framework
	options   []Option
}

// Option describes the scheduler.
type Option = framework.Option

// WithConfig uses a KubeSchedulerConfiguration, from framework.ParseConfig.
func WithConfig(config *framework.Config) Option { return framework.WithConfig(config) }

// WithPlugin adds an out-of-tree plugin. See framework.WithPlugin.
func WithPlugin(name string, factory framework.PluginFactory) Option {
	return framework.WithPlugin(name, factory)
}

// New returns a simulator of snap with the scheduler's default profile, unless
// options say otherwise. Close it.
func New(snap *snapshot.Snapshot, options ...Option) (*Simulator, error) {
	f, err := framework.New(snap, options...)
	if err != nil {
		return nil, err
	}
	s := &Simulator{snapshot: snap, framework: f, options: slices.Clone(options)}
	s.store, s.nodes = snap.Internals()
	return s, nil
}

// Snapshot returns the cluster that the simulator works on.
func (s *Simulator) Snapshot() *snapshot.Snapshot { return s.snapshot }

// Clone returns a simulator of a clone of the snapshot, with plugins of its own.
func (s *Simulator) Clone() (*Simulator, error) { return New(s.snapshot.Clone(), s.options...) }

// Close releases the plugins. The snapshot stays usable.
func (s *Simulator) Close() error { return s.framework.Close() }
