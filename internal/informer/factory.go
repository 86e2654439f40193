// Package informer serves a store through client-go's informers and listers.
// Nothing runs in the background: listers read the store itself, and event
// handlers are called during each write and undo.
package informer

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/tools/cache"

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

// A Narrower replaces the answer to a list or an index lookup, for which value
// is "" and the value looked up. It returns false to leave the answer as it is.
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

func (h *Hub) follow() {
	if h.stop == nil {
		h.stop = h.store.Watch(func(before, after store.Object) {
			if i := h.informers[store.KindOf(store.Change{Old: before, New: after}.Object())]; i != nil {
				i.changed(before, after)
			}
		})
	}
}

// Factory returns the hub as a factory that needs no starting.
func (h *Hub) Factory() informers.SharedInformerFactory {
	return &factory{informers.NewSharedInformerFactory(nil, 0), h}
}

// factory embeds a real one that stays empty, so Start and its kin do nothing.
type factory struct {
	informers.SharedInformerFactory
	hub *Hub
}

func (f *factory) InformerFor(object runtime.Object, _ internalinterfaces.NewInformerFunc) cache.SharedIndexInformer {
	h, kind := f.hub, store.KindOf(object)
	if kind == nil {
		h.missing = append(h.missing, fmt.Errorf("a snapshot does not hold %T", object))
		return cache.NewSharedIndexInformer(&cache.ListWatch{}, object, 0, cache.Indexers{})
	}
	if h.informers[kind] == nil {
		h.informers[kind] = &informer{indexer: &indexer{hub: h, kind: kind, indexes: map[string]*index{}}}
	}
	return h.informers[kind]
}

func (f *factory) ForResource(resource schema.GroupVersionResource) (informers.GenericInformer, error) {
	return nil, fmt.Errorf("a snapshot has only typed informers, and none for %s", resource)
}
