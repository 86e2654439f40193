package snapshot

import (
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

var (
	finishedByNode = store.NewIndex(func(pod *v1.Pod) []string {
		if !Finished(pod) {
			return nil
		}
		return store.KeyIf(pod.Spec.NodeName)
	})
	pendingPods = store.NewIndex(func(pod *v1.Pod) []string {
		if !pending(pod) {
			return nil
		}
		return []string{""}
	})
	daemonPods = store.NewIndex(func(pod *v1.Pod) []string {
		if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind != "DaemonSet" || !takesRoom(pod) {
			return nil
		}
		return []string{""}
	})
	nominatedByNode = store.NewIndex(func(pod *v1.Pod) []string {
		if !pending(pod) {
			return nil
		}
		return store.KeyIf(pod.Status.NominatedNodeName)
	})
)

func pending(pod *v1.Pod) bool { return pod.Spec.NodeName == "" && !Finished(pod) }

// PodsOn returns the pods on a node, finished ones too, by namespace and name.
func (s *Snapshot) PodsOn(node string) []*v1.Pod {
	info := s.nodes.Get(node)
	if info == nil {
		return nil
	}
	pods := finishedByNode.Find(s.store, node)
	for _, pod := range info.Pods {
		pods = append(pods, pod.GetPod())
	}
	slices.SortFunc(pods, store.Compare)
	return pods
}

// Pending returns the pods that wait for a node, by namespace and name.
func (s *Snapshot) Pending() []*v1.Pod { return pendingPods.Find(s.store, "") }

// DaemonPods yields the unfinished pods that DaemonSets have bound to nodes, in no
// particular order.
func (s *Snapshot) DaemonPods() iter.Seq[*v1.Pod] { return daemonPods.Each(s.store, "") }

// Nominated returns the pending pods that are nominated to a node.
func (s *Snapshot) Nominated(node string) []*v1.Pod { return nominatedByNode.Find(s.store, node) }

// HasNominations reports whether any pending pod is nominated to a node.
func (s *Snapshot) HasNominations() bool { return !nominatedByNode.Empty(s.store) }
