// Package memo provides bounded caches whose keys spell out their inputs.
// Keys are compared in full, so two different inputs never share an entry.
package memo

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Key is a sequence of values, each written so that it shows where it ends.
type Key struct {
	bytes []byte
	names []string // scratch
}

// Reset empties the key for reuse.
func (k *Key) Reset() { k.bytes = k.bytes[:0] }

// Int appends n.
func (k *Key) Int(n int) { k.Int64(int64(n)) }

// Int64 appends n.
func (k *Key) Int64(n int64) { k.bytes = binary.AppendVarint(k.bytes, n) }

// Bool appends b.
func (k *Key) Bool(b bool) {
	if b {
		k.bytes = append(k.bytes, 1)
	} else {
		k.bytes = append(k.bytes, 0)
	}
}

// String appends s.
func (k *Key) String(s string) {
	k.Int(len(s))
	k.bytes = append(k.bytes, s...)
}

// Labels appends a set of labels.
func (k *Key) Labels(labels map[string]string) {
	k.Int(len(labels))
	if len(labels) == 0 {
		return
	}
	k.names = k.names[:0]
	for name := range labels {
		k.names = append(k.names, name)
	}
	slices.Sort(k.names)
	for _, name := range k.names {
		k.String(name)
		k.String(labels[name])
	}
}

// Quantity appends q exactly.
func (k *Key) Quantity(q resource.Quantity) {
	var scratch [24]byte
	digits, exponent := q.AsCanonicalBytes(scratch[:0])
	k.Int(len(digits))
	k.bytes = append(k.bytes, digits...)
	k.Int(int(exponent))
}

// Unique returns the key so far as a value that compares in O(1).
func (k *Key) Unique() unique.Handle[string] { return unique.Make(string(k.bytes)) }

// Message is a Kubernetes API type.
type Message interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
}

// Message appends m's protobuf encoding, which sorts maps.
func (k *Key) Message(m Message) {
	size := m.Size()
	k.Int(size)
	start := len(k.bytes)
	k.bytes = slices.Grow(k.bytes, size)[:start+size]
	_, _ = m.MarshalToSizedBuffer(k.bytes[start:]) // generated code fails only on a short buffer
}

const defaultLimit = 8192

// Cache maps keys to values. When full it starts afresh, so that a program
// which meets ever new pods keeps a flat heap. The zero value is ready.
type Cache[V any] struct {
	// Limit, if set, is the number of entries, in place of the default.
	Limit   int
	entries map[string]*V
	version uint64
}

// Get returns the value for key. If there was none it adds a zero value, for
// the caller to fill in, and returns false.
func (c *Cache[V]) Get(key *Key) (value *V, found bool) {
	if value, found = c.entries[string(key.bytes)]; found {
		return value, true
	}
	if c.entries == nil || len(c.entries) == cmp.Or(c.Limit, defaultLimit) {
		c.entries = map[string]*V{}
	}
	value = new(V)
	c.entries[string(key.bytes)] = value
	return value, false
}

// Clear drops every entry.
func (c *Cache[V]) Clear() { c.entries = nil }

// Follow clears the cache if what its values depend on has a new version.
func (c *Cache[V]) Follow(version uint64) {
	if c.version != version {
		c.entries, c.version = nil, version
	}
}
