package manifest

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/internal/trim"
	"github.com/kube-whatif/whatif/nodegroup"
)

// role is the part that input plays.
type role int

const (
	asCluster role = iota
	asWorkloads
	asGroups
)

// decoder turns pieces into objects. It is safe for concurrent use.
type decoder struct {
	options
	role   role
	sharer trim.Sharer
}

func newDecoder(role role, opts []Option) *decoder {
	d := &decoder{options: newOptions(opts), role: role}
	if role != asWorkloads {
		d.namespace = metav1.NamespaceDefault
	}
	return d
}

func (d *decoder) trims() bool { return d.role == asCluster && !d.untrimmed }

// decodeWhole is decode for an object that stands on its own. Its errors name the object.
func (d *decoder) decodeWhole(k *kind, gvk schema.GroupVersionKind, data []byte) (store.Object, error) {
	object, err := d.decode(k, gvk, data)
	if err == nil {
		err = d.checkWhole(object)
	}
	if err != nil {
		return nil, describe(k.Kind, data, err)
	}
	return object, nil
}

// decode reads data, of type gvk, as an object of kind k.
func (d *decoder) decode(k *kind, gvk schema.GroupVersionKind, data []byte) (store.Object, error) {
	how := strictly
	if d.role == asCluster {
		how = leniently
		if k.Kind == "Pod" && d.trims() && trim.Skippable(data) {
			how = skippingInPods
		}
	}
	scheme := kinds().scheme
	if scheme.Recognizes(gvk) {
		return d.decodeVersion(k, gvk, data, how)
	}
	// A later version only adds fields. An earlier one may have had another shape, and
	// is safe to read only if every field is understood.
	unknown := fmt.Errorf("apiVersion: %s is not known; use %s", gvk.GroupVersion(), k.GroupVersion())
	if !k.isNewer(gvk.Version) {
		how = strictly
	} else if d.role != asCluster {
		return nil, unknown
	}
	object, err := d.decodeVersion(k, k.GroupVersionKind, data, how)
	if err != nil {
		return nil, fmt.Errorf("%w, in which %w", unknown, err)
	}
	return object, nil
}

// decodeVersion reads data as a version that the scheme knows, and converts it to k's own.
func (d *decoder) decodeVersion(k *kind, gvk schema.GroupVersionKind, data []byte, how decoding) (store.Object, error) {
	decoded, err := kinds().scheme.New(gvk)
	if err != nil {
		return nil, err
	}
	if err := unmarshal(data, decoded, how); err != nil {
		return nil, err
	}
	var object store.Object
	switch {
	case d.role != asWorkloads:
		object, err = k.defaulted(decoded)
	case gvk == k.GroupVersionKind:
		object, err = k.convert(decoded)
	default:
		// Old versions had other defaults, such as a selector taken from the template.
		if object, err = k.defaulted(decoded); err == nil && !hasReplicas(data) {
			unsetReplicas(object)
		}
	}
	if err != nil {
		return nil, err
	}
	if group, ok := object.(*nodegroup.NodeGroup); ok {
		if err := d.fillGroup(group); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// checkWhole refuses what no API server would hold, which is how a YAML file that was cut short shows.
func (d *decoder) checkWhole(object store.Object) error {
	if object.GetName() == "" && (d.role != asWorkloads || object.GetGenerateName() == "") {
		return errors.New("metadata.name is missing")
	}
	if pod, ok := object.(*v1.Pod); ok && len(pod.Spec.Containers) == 0 {
		return errors.New("spec.containers is missing")
	}
	return nil
}

// finish settles an object's namespace, and drops what its role does not keep.
func (d *decoder) finish(k *kind, object store.Object) {
	if !k.namespaced {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(d.namespace)
	}
	switch {
	case d.trims():
		trimObject(object)
		d.sharer.Share(object)
	case d.role == asWorkloads:
		// A workload taken from a capture may have been edited since.
		delete(object.GetAnnotations(), podtemplate.HashAnnotation)
	}
}

// trimObject trims a cluster's object or a node group, whose objects are trimmed as they are read.
func trimObject(object store.Object) {
	trim.Object(object)
	if group, ok := object.(*nodegroup.NodeGroup); ok {
		trim.Object(&group.Spec.Template)
	}
}
