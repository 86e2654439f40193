package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/store"
)

// Get returns the object of type T with this name, and whether there is one.
//
//	pod, ok := snapshot.Get[*v1.Pod](snap, "shop", "web-0")
func Get[T Object](s *Snapshot, namespace, name string) (object T, ok bool) {
	if kind := store.KindFor[T](); kind != nil {
		object, ok = s.store.Lookup(kind.ID(namespace, name)).(T)
	}
	return object, ok
}

// List returns the objects of type T, by namespace and name.
func List[T Object](s *Snapshot) []T { return store.List[T](s.store) }

// ListIn returns the objects of type T in a namespace, by name.
func ListIn[T Object](s *Snapshot, namespace string) []T {
	kind := store.KindFor[T]()
	if kind == nil {
		return nil
	}
	return store.As[T](s.store.InNamespace(kind, namespace))
}

// Objects returns everything in the snapshot, by kind, namespace and name.
func (s *Snapshot) Objects() []runtime.Object {
	var objects []runtime.Object
	for _, kind := range store.Kinds {
		for _, object := range s.store.Sorted(kind) {
			objects = append(objects, object)
		}
	}
	return objects
}

// Nodes returns the scheduler's account of each node, in search order.
func (s *Snapshot) Nodes() []*framework.NodeInfo { return slices.Clone(s.nodes.Infos()) }

// Node returns the scheduler's account of a node, or nil.
func (s *Snapshot) Node(name string) *framework.NodeInfo { return s.nodes.Get(name) }
