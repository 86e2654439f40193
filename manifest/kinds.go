package manifest

import (
	"reflect"
	"slices"
	"strings"
	"sync"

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
