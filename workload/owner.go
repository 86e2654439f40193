package workload

import (
	"cmp"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// Ref names an object.
type Ref struct{ Kind, Namespace, Name string }

// String returns, for example, "Deployment shop/web".
func (r Ref) String() string {
	return strings.TrimSpace(r.Kind + " " + store.Key{Namespace: r.Namespace, Name: r.Name}.String())
}

func refOf(object runtime.Object) Ref {
	ref := Ref{Kind: reflect.Indirect(reflect.ValueOf(object)).Type().Name()}
	if meta, ok := object.(metav1.Object); ok {
		ref.Namespace, ref.Name = meta.GetNamespace(), cmp.Or(meta.GetName(), meta.GetGenerateName())
	}
	return ref
}

// Owner returns the top workload of a pod: its Deployment rather than its
// ReplicaSet, its CronJob rather than its Job, and the pod itself if it is bare.
func Owner(snap *snapshot.Snapshot, pod *v1.Pod) Ref {
	ref, ok := controllerRef(pod)
	if !ok {
		return refOf(pod)
	}
	if controller := controllerOf(snap, pod); controller != nil {
		if top, ok := controllerRef(controller); ok {
			return top
		}
		return ref
	}
	// The ReplicaSet is not in the snapshot, but its name gives its Deployment away.
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; ref.Kind == "ReplicaSet" {
		if name, ok := strings.CutSuffix(ref.Name, "-"+hash); ok {
			return Ref{"Deployment", ref.Namespace, name}
		}
	}
	return ref
}

func controllerRef(object metav1.Object) (Ref, bool) {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return Ref{}, false
	}
	return Ref{owner.Kind, object.GetNamespace(), owner.Name}, true
}

// controllerOf returns the controller that made a pod, or nil if the snapshot
// does not hold it.
func controllerOf(snap *snapshot.Snapshot, pod *v1.Pod) snapshot.Object {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return nil
	}
	var kind *store.Kind
	switch owner.Kind {
	case "ReplicaSet":
		kind = store.KindFor[*appsv1.ReplicaSet]()
	case "StatefulSet":
		kind = store.KindFor[*appsv1.StatefulSet]()
	case "DaemonSet":
		kind = store.KindFor[*appsv1.DaemonSet]()
	case "Job":
		kind = store.KindFor[*batchv1.Job]()
	case "ReplicationController":
		kind = store.KindFor[*v1.ReplicationController]()
	default:
		return nil
	}
	objects, _ := snap.Internals()
	controller := objects.Lookup(kind.ID(pod.Namespace, owner.Name))
	if controller == nil || owner.UID != "" && controller.GetUID() != "" && owner.UID != controller.GetUID() {
		return nil
	}
	return controller
}

// lookup returns the snapshot's object of the same kind and name, or nil.
func lookup(snap *snapshot.Snapshot, object snapshot.Object) snapshot.Object {
	if !snapshot.Holds(object) {
		return nil
	}
	objects, _ := snap.Internals()
	return objects.Lookup(store.IDOf(object))
}

// ownedBy returns the owner references of an object that owner controls.
func ownedBy(owner snapshot.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, kindOf(owner))}
}

// podsOf returns, by name, the pods that a workload had when the factory first
// looked at its namespace.
func (f *Factory) podsOf(workload snapshot.Object) []*v1.Pod {
	ns := f.namespace(workload.GetNamespace())
	if ns.pods == nil {
		ns.pods = map[Ref][]*v1.Pod{}
		for _, pod := range snapshot.ListIn[*v1.Pod](f.snap, workload.GetNamespace()) {
			direct, ok := controllerRef(pod)
			if !ok {
				continue
			}
			ns.pods[direct] = append(ns.pods[direct], pod)
			if top := Owner(f.snap, pod); top != direct {
				ns.pods[top] = append(ns.pods[top], pod)
			}
		}
	}
	return ns.pods[refOf(workload)]
}
