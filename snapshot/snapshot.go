// Package snapshot holds a Kubernetes cluster in memory, with fork, commit and
// revert, and serves it to the scheduler's plugins through their own lister
// interfaces.
//
//	snap, err := snapshot.New(objects...)
//
//	fork := snap.Fork()
//	defer fork.Revert() // does nothing after Commit
//	err = snap.Add(node)
//	err = fork.Commit()
//
// A snapshot applies no defaults and no admission: it expects objects as an API
// server returns them. Package workload makes such objects from manifests.
package snapshot

import (
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/dra"
	"github.com/kube-whatif/whatif/internal/cow"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
)

// Errors that writes wrap.
var (
	ErrExists      = errors.New("already exists")
	ErrNotFound    = errors.New("not found")
	ErrUnsupported = errors.New("a snapshot does not hold this type")
	ErrInvalid     = errors.New("invalid object")
	ErrConflict    = errors.New("changed since the plan was made")
	ErrForkOrder   = errors.New("an inner fork is still open")
	ErrForkEnded   = errors.New("the fork has already ended")
)

// Object is a Kubernetes object with metadata, such as a *v1.Pod.
type Object = store.Object

// Snapshot is a cluster in memory.
//
// It shares objects with its caller and copies none: never edit an object that
// you have given to it or got from it. It never edits them either, so what it
// returns stays as it was, except that the slices and sets of the scheduler's
// lister interfaces are valid only until the next write.
//
// Reads and Clone may run concurrently. A write must run alone; for parallel
// what-ifs, give each goroutine a Clone.
//
// A write happens whole or not at all, and costs O(pods on the node). Fork and
// Commit cost O(1), Revert O(changes), Clone O(nodes) and Sync O(objects).
type Snapshot struct {
	store     *store.Store
	nodes     *nodes.Table
	dra       *dra.Manager
	edited    cow.Map[store.ID, struct{}] // written since the last Sync
	loading   bool
	cloning   sync.Mutex
	innermost *Fork
	mutations *Fork // opened by StartMutations
}

var (
	_ fwk.MutableSnapshotSharedLister = (*Snapshot)(nil)
	_ fwk.SharedDRAManager            = (*Snapshot)(nil)
	_ fwk.CSIManager                  = (*Snapshot)(nil)
	_ fwk.PodGroupManager             = (*Snapshot)(nil)
)

// New returns a snapshot of objects, which may come in any order. References
// that lead nowhere are not errors: see Problems.
func New(objects ...runtime.Object) (*Snapshot, error) {
	s := &Snapshot{store: store.New()}
	s.nodes, s.dra = nodes.New(&s.store.Journal), dra.New(s.store)
	s.store.Watch(s.noteEdit)
	// Each would take a pass over all pods, and costs little while the load has them at hand.
	daemonPods.Build(s.store)
	pendingPods.Build(s.store)
	nominatedByNode.Build(s.store)
	if err := s.Sync(objects...); err != nil {
		return nil, err
	}
	return s, nil
}

// Clone returns an independent snapshot of the present state, with no open
// forks. The two share memory until either writes.
func (s *Snapshot) Clone() *Snapshot {
	s.cloning.Lock()
	defer s.cloning.Unlock()
	clone := &Snapshot{store: s.store.Clone(), edited: s.edited.Clone()}
	clone.store.Watch(clone.noteEdit)
	clone.nodes, clone.dra = s.nodes.Clone(&clone.store.Journal), s.dra.Clone(clone.store)
	return clone
}

// Holds reports whether a snapshot can hold an object of this type.
func Holds(object runtime.Object) bool { return store.KindOf(object) != nil }

// DRA returns the scheduler's view of claims, slices and device classes.
func (s *Snapshot) DRA() *dra.Manager { return s.dra }

// Internals returns the snapshot's parts, for the other packages of whatif.
// It is not covered by any promise of compatibility.
func (s *Snapshot) Internals() (*store.Store, *nodes.Table) { return s.store, s.nodes }
