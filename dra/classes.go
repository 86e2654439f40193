package dra

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	"k8s.io/klog/v2"

	"github.com/kube-whatif/whatif/internal/store"
)

type classLister struct{ *Manager }

func (l classLister) List() ([]*resourcev1.DeviceClass, error) {
	return store.List[*resourcev1.DeviceClass](l.store), nil
}

func (l classLister) Get(name string) (*resourcev1.DeviceClass, error) {
	if class := store.Get[*resourcev1.DeviceClass](l.store, "", name); class != nil {
		return class, nil
	}
	return nil, apierrors.NewNotFound(resourcev1.Resource("deviceclass"), name)
}

func (l classLister) GetDeviceClass(name v1.ResourceName) *resourcev1.DeviceClass {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.resolver == nil {
		// The cache cannot undo an event, so it is rebuilt. Where classes share a
		// resource name the losers go first, or they would miss their implicit names.
		classes := store.List[*resourcev1.DeviceClass](l.store)
		slices.SortFunc(classes, func(a, b *resourcev1.DeviceClass) int {
			return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
		})
		l.resolver = extendedresourcecache.NewExtendedResourceCache(klog.Logger{})
		for _, class := range classes {
			l.resolver.OnAdd(class, false)
		}
	}
	return l.resolver.GetDeviceClass(name)
}
