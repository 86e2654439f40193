package informer

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/tools/cache"

	"github.com/kube-whatif/whatif/internal/store"
)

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
