package oracle

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// watched are the kinds that the scheduler's plugins read.
var watched = []runtime.Object{
	&v1.Namespace{}, &v1.Node{}, &v1.Pod{}, &v1.Service{}, &v1.ReplicationController{},
	&appsv1.ReplicaSet{}, &appsv1.StatefulSet{}, &policyv1.PodDisruptionBudget{},
	&v1.PersistentVolume{}, &v1.PersistentVolumeClaim{}, &storagev1.StorageClass{}, &storagev1.CSINode{},
	&storagev1.CSIDriver{}, &storagev1.CSIStorageCapacity{}, &storagev1.VolumeAttachment{},
	&resourcev1.DeviceClass{}, &resourcev1.DeviceTaintRule{}, &resourcev1.ResourceSlice{}, &resourcev1.ResourceClaim{},
}

// A feed plays the API server's watches, with no goroutine to wait for.
type feed struct {
	factory   informers.SharedInformerFactory
	informers map[reflect.Type]*informer
}

func newFeed(client kubernetes.Interface) feed {
	f := feed{informers.NewSharedInformerFactory(client, 0), map[reflect.Type]*informer{}}
	for _, kind := range watched {
		i := &informer{SharedIndexInformer: cache.NewSharedIndexInformer(&cache.ListWatch{}, kind, 0,
			cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})}
		f.informers[reflect.TypeOf(kind)] = i
		f.factory.InformerFor(kind, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer { return i })
	}
	return f
}

// send delivers copies of objects, oldest first.
func (f feed) send(objects []runtime.Object) error {
	created := func(object runtime.Object) time.Time { return object.(metav1.Object).GetCreationTimestamp().Time }
	for _, object := range slices.SortedStableFunc(slices.Values(objects), func(a, b runtime.Object) int { return created(a).Compare(created(b)) }) {
		i := f.informers[reflect.TypeOf(object)]
		// The scheduler's watch of pods has a field selector for these.
		pod, _ := object.(*v1.Pod)
		if i == nil || pod != nil && (pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed) {
			continue
		}
		object = object.DeepCopyObject()
		if err := i.GetIndexer().Add(object); err != nil {
			return err
		}
		for _, handler := range i.handlers {
			handler.OnAdd(object, true)
		}
	}
	return nil
}

// informer is client-go's, never started.
type informer struct {
	cache.SharedIndexInformer
	handlers []cache.ResourceEventHandler
}

func (i *informer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, cache.HandlerOptions{})
}

func (i *informer) AddEventHandlerWithOptions(handler cache.ResourceEventHandler, options cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	i.handlers = append(i.handlers, handler)
	return i.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
}

// AddIndexers lets a second framework share the informer.
func (i *informer) AddIndexers(indexers cache.Indexers) error {
	for name := range indexers {
		if i.GetIndexer().GetIndexers()[name] != nil {
			return nil
		}
	}
	return i.SharedIndexInformer.AddIndexers(indexers)
}

func (i *informer) GetIndexer() cache.Indexer { return sorted{i.SharedIndexInformer.GetIndexer()} }

// sorted lists by name. Plugins break some ties by position, and of all the
// orders that the real map could give, the oracle must always give the same.
type sorted struct{ cache.Indexer }

func (s sorted) List() []any { return byName(s.Indexer.List()) }

func (s sorted) ByIndex(index, value string) ([]any, error) {
	items, err := s.Indexer.ByIndex(index, value)
	return byName(items), err
}

func byName(items []any) []any {
	slices.SortFunc(items, func(a, b any) int {
		x, y := a.(metav1.Object), b.(metav1.Object)
		return cmp.Or(cmp.Compare(x.GetNamespace(), y.GetNamespace()), cmp.Compare(x.GetName(), y.GetName()))
	})
	return items
}
