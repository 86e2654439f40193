package store

import (
	"iter"
	"slices"

	"github.com/kube-whatif/whatif/internal/cow"
)

// Index finds objects of type T by keys derived from them. Declare one at
// package level. Each store builds it on first use, in O(objects), and keeps
// it up to date from then on.
type Index[T Object] struct {
	kind *Kind
	keys *keyFunc
}

type keyFunc func(Object) []string

type builtIndex struct {
	keys *keyFunc
	sets cow.Sets[string, Object]
}

// NewIndex returns an index on the keys that keys gives each object.
func NewIndex[T Object](keys func(T) []string) Index[T] {
	return Index[T]{KindFor[T](), new(keyFunc(func(object Object) []string { return keys(object.(T)) }))}
}

// Find returns the objects that have any of keys, by namespace and name.
func (x Index[T]) Find(s *Store, keys ...string) []T {
	if s.Len(x.kind) == 0 {
		return nil
	}
	sets := x.in(s)
	var found []T
	for _, key := range keys {
		for object := range sets.Members(key) {
			found = append(found, object.(T))
		}
	}
	slices.SortFunc(found, Compare)
	return slices.CompactFunc(found, func(a, b T) bool { return Object(a) == Object(b) })
}

// Each yields the objects with key, in no particular order.
func (x Index[T]) Each(s *Store, key string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for object := range x.in(s).Members(key) {
			if !yield(object.(T)) {
				return
			}
		}
	}
}

// Any reports whether an object with key satisfies match.
func (x Index[T]) Any(s *Store, key string, match func(T) bool) bool {
	for object := range x.Each(s, key) {
		if match(object) {
			return true
		}
	}
	return false
}

// Count returns the number of objects with key.
func (x Index[T]) Count(s *Store, key string) int { return x.in(s).Len(key) }

// Build builds the index now rather than on first use.
func (x Index[T]) Build(s *Store) { x.in(s) }

// Empty reports whether no object has a key.
func (x Index[T]) Empty(s *Store) bool { return x.in(s).Empty() }

func (x Index[T]) in(s *Store) *cow.Sets[string, Object] {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.tables[x.kind.id]
	for _, index := range t.indexes {
		if index.keys == x.keys {
			return &index.sets
		}
	}
	index := &builtIndex{keys: x.keys}
	for _, object := range t.objects.All() {
		index.update(object, +1)
	}
	t.indexes = append(t.indexes, index)
	return &index.sets
}

func (x *builtIndex) update(object Object, delta int) {
	if object == nil {
		return
	}
	for _, key := range (*x.keys)(object) {
		x.sets.Update(key, object, delta)
	}
}

var namespaceKey = keyFunc(func(object Object) []string { return []string{object.GetNamespace()} })

// InNamespace returns the objects of a kind in a namespace, by name.
func (s *Store) InNamespace(kind *Kind, namespace string) []Object {
	return Index[Object]{kind, &namespaceKey}.Find(s, namespace)
}

// KeyIf returns key as the only key of an index entry, or none if it is empty.
func KeyIf(key string) []string {
	if key == "" {
		return nil
	}
	return []string{key}
}
