// Package cow provides hash maps that are cheap to clone.
//
// A map is split into shards. A clone shares them all, and whichever side
// writes to a shard first copies it.
package cow

import (
	"hash/maphash"
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// shardSize bounds the average shard, and so the cost of a first write.
const shardSize = 512

// shardFill is the average shard after a large Grow. A Go map of 512 slots
// holds 448 entries, so few shards need more and little room is wasted.
const shardFill = 400

var seed = maphash.MakeSeed()

// owner marks what one map may change in place. It has a size so that
// distinct owners have distinct addresses.
type owner struct{ _ byte }

type shard[K comparable, V any] struct {
	owner   *owner
	entries map[K]V
}

// Map is a hash map whose zero value is empty. Reads may run concurrently with
// each other and with one Clone.
type Map[K comparable, V any] struct {
	owner  *owner
	shards []shard[K, V]
	len    int
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return m.len }

// Get returns the value for key.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	if m.len == 0 {
		return value, false
	}
	value, ok = m.shardOf(key).entries[key]
	return value, ok
}

// Set stores value under key.
func (m *Map[K, V]) Set(key K, value V) {
	m.Grow(1)
	entries := m.writable(key)
	m.len -= len(entries)
	entries[key] = value
	m.len += len(entries)
}

// Delete removes key, if it is there.
func (m *Map[K, V]) Delete(key K) {
	if m.len == 0 {
		return
	}
	entries := m.writable(key)
	m.len -= len(entries)
	delete(entries, key)
	m.len += len(entries)
}

// All yields the entries in no particular order.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := range m.shards {
			for key, value := range m.shards[i].entries {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// Grow makes room for n more entries.
func (m *Map[K, V]) Grow(n int) {
	want := m.len + n
	if want <= len(m.shards)*shardSize {
		return
	}
	old := *m
	m.shards = make([]shard[K, V], max(2*len(old.shards), (want+shardFill-1)/shardFill))
	for i := range m.shards {
		m.shards[i] = shard[K, V]{m.owner, make(map[K]V, want/len(m.shards))}
	}
	for key, value := range old.All() {
		m.shardOf(key).entries[key] = value
	}
}

// Clone returns an independent map in O(Len/512).
func (m *Map[K, V]) Clone() Map[K, V] {
	m.owner = new(owner)
	return m.sharedWith(new(owner))
}

func (m *Map[K, V]) sharedWith(o *owner) Map[K, V] {
	return Map[K, V]{owner: o, shards: slices.Clone(m.shards), len: m.len}
}

func (m *Map[K, V]) shardOf(key K) *shard[K, V] {
	if len(m.shards) == 1 {
		return &m.shards[0]
	}
	i, _ := bits.Mul64(maphash.Comparable(seed, key), uint64(len(m.shards)))
	return &m.shards[i]
}

func (m *Map[K, V]) writable(key K) map[K]V {
	s := m.shardOf(key)
	if s.owner != m.owner {
		s.owner, s.entries = m.owner, maps.Clone(s.entries)
	}
	return s.entries
}

// Count adds delta to the count for key, and drops a count of zero.
func Count[K comparable](m *Map[K, int], key K, delta int) {
	if n, _ := m.Get(key); n+delta == 0 {
		m.Delete(key)
	} else {
		m.Set(key, n+delta)
	}
}
