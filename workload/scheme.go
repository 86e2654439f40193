package workload

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	apps "k8s.io/kubernetes/pkg/apis/apps/v1"
	batch "k8s.io/kubernetes/pkg/apis/batch/v1"
	core "k8s.io/kubernetes/pkg/apis/core/v1"
	node "k8s.io/kubernetes/pkg/apis/node/v1"
	policy "k8s.io/kubernetes/pkg/apis/policy/v1"
	resource "k8s.io/kubernetes/pkg/apis/resource/v1"
	scheduling "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	schedulingalpha "k8s.io/kubernetes/pkg/apis/scheduling/v1alpha3"
	schedulingbeta "k8s.io/kubernetes/pkg/apis/scheduling/v1beta1"
	storageapi "k8s.io/kubernetes/pkg/apis/storage/v1"
)

// scheme has the API server's defaults, conversions and declarative validation.
var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		apps.AddToScheme, batch.AddToScheme, core.AddToScheme, node.AddToScheme, policy.AddToScheme, resource.AddToScheme,
		scheduling.AddToScheme, schedulingalpha.AddToScheme, schedulingbeta.AddToScheme, storageapi.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(s))
	return s
})

// kindOf returns the kind of an object whose type is in the scheme.
func kindOf(object runtime.Object) schema.GroupVersionKind {
	kinds, _, err := scheme().ObjectKinds(object)
	utilruntime.Must(err)
	return kinds[0]
}

// asInternal runs step on an object in the form that the API server works with,
// type T, and writes the outcome back to the object.
func asInternal[T any](object runtime.Object, step func(*T) error) error {
	internal := new(T)
	if err := scheme().Convert(object, internal, nil); err != nil {
		return err
	}
	if err := step(internal); err != nil {
		return err
	}
	return scheme().Convert(internal, object, nil)
}
