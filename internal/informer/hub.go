// Package informer serves a store through client-go's informers and listers.
// Nothing runs in the background: listers read the store itself, and event
// handlers are called during each write and undo.
package informer

import (
	"errors"

	"github.com/kube-whatif/whatif/internal/store"
)

// Hub owns the informers of one store. It is for one goroutine.
type Hub struct {
	// Quiet makes informers accept event handlers and never call them.
	Quiet bool

	store     *store.Store
	informers map[*store.Kind]*informer
	narrow    map[*store.Kind]Narrower
	missing   []error
	stop      func()
}

// A Narrower replaces the answer to an index lookup of value, or to a list if
// value is "". It returns false to leave the answer as it is.
type Narrower func(value string) ([]store.Object, bool)

// NewHub returns a hub for s. Close it.
func NewHub(s *store.Store) *Hub {
	return &Hub{store: s, informers: map[*store.Kind]*informer{}, narrow: map[*store.Kind]Narrower{}}
}

// Narrow sets the narrower of a kind.
func (h *Hub) Narrow(kind *store.Kind, narrower Narrower) { h.narrow[kind] = narrower }

// Err names the types that were asked for and that a store does not hold.
// Their informers are empty, which would pass for a cluster that has none.
func (h *Hub) Err() error { return errors.Join(h.missing...) }

// Close stops following the store.
func (h *Hub) Close() {
	if h.stop != nil {
		h.stop()
	}
}

// follow starts to pass the store's changes on. Until a handler or an index needs
// them, writes cost the hub nothing.
func (h *Hub) follow() {
	if h.stop == nil {
		h.stop = h.store.Watch(func(before, after store.Object) {
			if i := h.informers[store.KindOf(store.Change{Old: before, New: after}.Object())]; i != nil {
				i.changed(before, after)
			}
		})
	}
}
