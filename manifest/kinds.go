package manifest

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/version"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/nodegroup"
)

// kind is a kind of object that is read, in the version that it is converted to.
type kind struct {
	schema.GroupVersionKind
	resource   string
	namespaced bool
	held       *store.Kind // nil for a kind that is no part of a cluster's state
}

// catalog knows the kinds that are read.
type catalog struct {
	scheme *runtime.Scheme
	held   []*kind // in the order of store.Kinds
	byName map[string]*kind
	byType map[reflect.Type]*kind
}

// kinds is built on first use, so that importing the package costs nothing.
var kinds = sync.OnceValue(func() *catalog {
	c := &catalog{scheme: newScheme(), byName: map[string]*kind{}, byType: map[reflect.Type]*kind{}}
	for _, held := range store.Kinds {
		k := c.add(held.Type, held.Namespaced)
		k.held = held
		c.held = append(c.held, k)
	}
	c.add(reflect.TypeFor[*batchv1.CronJob](), true)
	c.add(reflect.TypeFor[*nodegroup.NodeGroup](), false)
	return c
})

func (c *catalog) add(pointer reflect.Type, namespaced bool) *kind {
	object, _ := reflect.TypeAssert[runtime.Object](reflect.New(pointer.Elem()))
	gvks, _, err := c.scheme.ObjectKinds(object)
	utilruntime.Must(err)
	plural, _ := meta.UnsafeGuessKindToResource(gvks[0]) // right for every kind here
	k := &kind{GroupVersionKind: gvks[0], resource: plural.Resource, namespaced: namespaced}
	c.byName[k.Kind], c.byType[pointer] = k, k
	return k
}

// of returns the kind of an object, or nil if it is not read.
func (c *catalog) of(object runtime.Object) *kind { return c.byType[reflect.TypeOf(object)] }

// find returns the kind that gvk is a version of, or nil if it is not read.
func (c *catalog) find(gvk schema.GroupVersionKind) *kind {
	if k := c.byName[gvk.Kind]; k != nil && (k.Group == gvk.Group || c.scheme.Recognizes(gvk)) {
		return k
	}
	return nil
}

// supportBundleNames are the names of a support bundle's files and folders, where they are not the resource's.
var supportBundleNames = map[string]string{"pvs": "persistentvolumes", "pvcs": "persistentvolumeclaims", "resourcequota": "resourcequotas"}

// named returns the kind that a file or folder is named after, or nil.
func (c *catalog) named(name string) *kind {
	name = strings.ReplaceAll(name, "-", "")
	at := slices.IndexFunc(c.held, func(k *kind) bool { return k.resource == name || k.resource == supportBundleNames[name] })
	if at < 0 {
		return nil
	}
	return c.held[at]
}

// isNewer reports whether an API version came after the kind's own.
func (k *kind) isNewer(apiVersion string) bool {
	return version.CompareKubeAwareVersionStrings(apiVersion, k.Version) > 0
}

// defaulted returns an object of any known version as the API server would return it in the kind's own.
func (k *kind) defaulted(object runtime.Object) (store.Object, error) {
	scheme := kinds().scheme
	scheme.Default(object)
	converted, err := k.convert(object)
	if err == nil && runtime.Object(converted) != object {
		scheme.Default(converted)
	}
	return converted, err
}

// unsetReplicas undoes the default of a converted workload: with no count stated, the live one stays.
func unsetReplicas(workload runtime.Object) {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		w.Spec.Replicas = nil
	case *appsv1.ReplicaSet:
		w.Spec.Replicas = nil
	case *appsv1.StatefulSet:
		w.Spec.Replicas = nil
	}
}

// convert returns an object of any known version in the kind's own.
func (k *kind) convert(object runtime.Object) (store.Object, error) {
	c := kinds()
	if c.of(object) == nil {
		// The API server's conversions all go through its internal types.
		for _, v := range []string{runtime.APIVersionInternal, k.Version} {
			next, err := c.scheme.New(k.GroupKind().WithVersion(v))
			if err != nil {
				return nil, err
			}
			if err := c.scheme.Convert(object, next, nil); err != nil {
				return nil, err
			}
			object = next
		}
	}
	object.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return object.(store.Object), nil
}
