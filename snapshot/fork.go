package snapshot

import (
	"fmt"

	"github.com/kube-whatif/whatif/internal/store"
)

// Change is one object before and after. Old is nil for an object that was
// added, and New for one that was removed.
type Change = store.Change

// Fork is a point that a snapshot can go back to. Writes go to the snapshot
// itself. Forks nest, and the innermost must end first.
type Fork struct {
	snapshot *Snapshot // nil once ended
	outer    *Fork
	mark     store.Mark
	cursor   int
}

// Fork starts a fork. End it with Commit or Revert.
func (s *Snapshot) Fork() *Fork {
	s.innermost = &Fork{snapshot: s, outer: s.innermost, mark: s.store.Mark(), cursor: s.nodes.Cursor}
	return s.innermost
}

// Commit keeps the fork's writes. An outer fork can still revert them.
func (f *Fork) Commit() error {
	s, err := f.end()
	if err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	s.store.Keep()
	return nil
}

// Revert undoes the fork's writes. It does nothing once the fork has ended, so
// it is safe to defer. If an inner fork is open it fails with ErrForkOrder.
func (f *Fork) Revert() error {
	if f.snapshot == nil {
		return nil
	}
	s, err := f.end()
	if err != nil {
		return fmt.Errorf("revert: %w", err)
	}
	s.store.Rollback(f.mark)
	s.nodes.Cursor = f.cursor
	return nil
}

func (f *Fork) end() (*Snapshot, error) {
	s := f.snapshot
	switch {
	case s == nil:
		return nil, ErrForkEnded
	case s.innermost != f:
		return nil, ErrForkOrder
	}
	s.innermost, f.snapshot = f.outer, nil
	return s, nil
}

// Changes returns the net change to each object since the fork began, in the
// order in which they were first written. It is empty once the fork has ended.
func (f *Fork) Changes() []Change {
	if f.snapshot == nil {
		return nil
	}
	return f.snapshot.store.Changes(f.mark)
}

// Apply makes changes, such as a plan's or those of a fork of a clone. It fails
// with ErrConflict if an object is no longer as its change found it.
func (s *Snapshot) Apply(changes []Change) error {
	fork := s.Fork()
	defer fork.Revert()
	for _, change := range changes {
		id, err := identify(change.Object())
		if err != nil {
			return fmt.Errorf("apply: %w", err)
		}
		if !same(s.store.Lookup(id), change.Old) {
			return fmt.Errorf("apply: %s: %w", id, ErrConflict)
		}
		if change.New == nil {
			s.set(id, nil)
		} else {
			s.put(id, change.New)
		}
	}
	return fork.Commit()
}
