package manifest

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/store"
)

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
