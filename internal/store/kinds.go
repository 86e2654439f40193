package store

import (
	"cmp"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1alpha3 "k8s.io/api/scheduling/v1alpha3"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is a Kubernetes object with metadata.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a type of object that a Store holds.
type Kind struct {
	// Type is a pointer type, such as *v1.Pod.
	Type       reflect.Type
	Namespaced bool
	id         int
}

// Kinds lists every kind. What an object refers to comes before it.
var Kinds = []*Kind{
	clusterWide[*v1.Namespace](),
	clusterWide[*schedulingv1.PriorityClass](),
	clusterWide[*nodev1.RuntimeClass](),
	namespaced[*v1.LimitRange](),
	namespaced[*v1.ResourceQuota](),
	namespaced[*v1.Service](),
	namespaced[*v1.ReplicationController](),
	namespaced[*appsv1.Deployment](),
	namespaced[*appsv1.ReplicaSet](),
	namespaced[*appsv1.StatefulSet](),
	namespaced[*appsv1.DaemonSet](),
	namespaced[*batchv1.Job](),
	namespaced[*policyv1.PodDisruptionBudget](),
	namespaced[*schedulingv1alpha3.CompositePodGroup](),
	namespaced[*schedulingv1beta1.PodGroup](),
	clusterWide[*storagev1.StorageClass](),
	clusterWide[*storagev1.CSIDriver](),
	clusterWide[*storagev1.CSINode](),
	namespaced[*storagev1.CSIStorageCapacity](),
	clusterWide[*v1.PersistentVolume](),
	namespaced[*v1.PersistentVolumeClaim](),
	clusterWide[*storagev1.VolumeAttachment](),
	clusterWide[*resourcev1.DeviceClass](),
	clusterWide[*resourcev1.DeviceTaintRule](),
	clusterWide[*resourcev1.ResourceSlice](),
	namespaced[*resourcev1.ResourceClaimTemplate](),
	namespaced[*resourcev1.ResourceClaim](),
	clusterWide[*v1.Node](),
	namespaced[*v1.Pod](),
}

var kindsByType = func() map[reflect.Type]*Kind {
	byType := make(map[reflect.Type]*Kind, len(Kinds))
	for id, kind := range Kinds {
		kind.id = id
		byType[kind.Type] = kind
	}
	return byType
}()

func clusterWide[T Object]() *Kind { return &Kind{Type: reflect.TypeFor[T]()} }
func namespaced[T Object]() *Kind  { return &Kind{Type: reflect.TypeFor[T](), Namespaced: true} }

// KindOf returns the kind of object, or nil if a Store does not hold it.
func KindOf(object runtime.Object) *Kind { return kindsByType[reflect.TypeOf(object)] }

// KindFor returns the kind of T, or nil if a Store does not hold it.
func KindFor[T Object]() *Kind { return kindsByType[reflect.TypeFor[T]()] }

// String returns the kind's name in the API.
func (k *Kind) String() string { return k.Type.Elem().Name() }

// Compare orders kinds as Kinds does.
func (k *Kind) Compare(other *Kind) int { return cmp.Compare(k.id, other.id) }
