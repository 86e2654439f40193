// Package store holds Kubernetes objects of many kinds, with indexes that are
// built on first use and a journal that can undo every write.
package store

import (
	"iter"
	"slices"
	"sync"

	"github.com/kube-whatif/whatif/internal/cow"
)

// Store holds objects, which nobody may edit. Reads and Clone may run
// concurrently; a write must run alone.
type Store struct {
	Journal
	tables   []table
	watchers []*Watcher
	writes   uint64
	mu       sync.Mutex // guards what reads build: indexes and sorted lists
}

type table struct {
	objects cow.Map[Key, Object]
	version uint64
	sorted  []Object // nil when stale
	indexes []*builtIndex
}

// A Watcher hears of each write and of each undo. Either object may be nil.
type Watcher func(before, after Object)

// New returns an empty store.
func New() *Store { return &Store{tables: make([]table, len(Kinds))} }

// Clone returns an independent store with no journal and no watchers.
func (s *Store) Clone() *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	clone := New()
	for i := range s.tables {
		t := &s.tables[i]
		clone.tables[i] = table{objects: t.objects.Clone(), version: t.version, sorted: t.sorted}
		for _, index := range t.indexes {
			clone.tables[i].indexes = append(clone.tables[i].indexes, &builtIndex{index.keys, index.sets.Clone()})
		}
	}
	return clone
}

// Watch calls watcher after every change until stop is called.
func (s *Store) Watch(watcher Watcher) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = append(s.watchers, &watcher)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watchers = slices.DeleteFunc(s.watchers, func(w *Watcher) bool { return w == &watcher })
	}
}

// Lookup returns the object with this ID, or nil.
func (s *Store) Lookup(id ID) Object {
	object, _ := s.tables[id.Kind.id].objects.Get(id.Key)
	return object
}

// Len returns the number of objects of a kind.
func (s *Store) Len(kind *Kind) int { return s.tables[kind.id].objects.Len() }

// Version changes whenever an object of the kind does, and never repeats.
func (s *Store) Version(kind *Kind) uint64 { return s.tables[kind.id].version }

// Writes changes whenever any object does.
func (s *Store) Writes() uint64 { return s.writes }

// All yields the objects of a kind in no particular order.
func (s *Store) All(kind *Kind) iter.Seq2[Key, Object] { return s.tables[kind.id].objects.All() }

// Sorted returns the objects of a kind by namespace and name. The slice is
// shared and never changes.
func (s *Store) Sorted(kind *Kind) []Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.tables[kind.id]
	if t.sorted == nil {
		t.sorted = make([]Object, 0, t.objects.Len())
		for _, object := range t.objects.All() {
			t.sorted = append(t.sorted, object)
		}
		slices.SortFunc(t.sorted, Compare)
	}
	return t.sorted
}

// Grow makes room for n more objects of a kind.
func (s *Store) Grow(kind *Kind, n int) { s.tables[kind.id].objects.Grow(n) }

// Set stores object under id, or deletes what is there if object is nil. It
// returns what was there.
func (s *Store) Set(id ID, object Object) (before Object) {
	before = s.Lookup(id)
	if before != object {
		s.replace(id, before, object)
		s.record(entry{change: Change{before, object}})
	}
	return before
}

func (s *Store) replace(id ID, before, after Object) {
	t := &s.tables[id.Kind.id]
	if after == nil {
		t.objects.Delete(id.Key)
	} else {
		t.objects.Set(id.Key, after)
	}
	t.version++
	s.writes++
	t.sorted = nil
	for _, index := range t.indexes {
		index.update(before, -1)
		index.update(after, +1)
	}
	for _, watcher := range s.watchers {
		(*watcher)(before, after)
	}
}

// Get returns the object of type T with this name, or nil.
func Get[T Object](s *Store, namespace, name string) (object T) {
	if kind := KindFor[T](); kind != nil {
		object, _ = s.Lookup(kind.ID(namespace, name)).(T)
	}
	return object
}

// List returns the objects of type T by namespace and name.
func List[T Object](s *Store) []T {
	kind := KindFor[T]()
	if kind == nil {
		return nil
	}
	return As[T](s.Sorted(kind))
}

// As returns objects, which must all be of type T, in a new slice.
func As[T Object](objects []Object) []T {
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	return typed
}
