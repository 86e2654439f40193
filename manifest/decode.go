package manifest

import (
	"errors"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/internal/split"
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

// result is what one piece holds.
type result struct {
	entries  []entry
	warnings []string
	// waiting is an item, compressed, that has no kind and is in a list that states its own last.
	waiting []byte
}

// entry is an object and where it was read.
type entry struct {
	object store.Object
	place  place
	// daemons are the pods of a Cluster Autoscaler template, whose group is the object.
	daemons []*v1.Pod
}

func (r *result) warn(f *file, format string, args ...any) {
	r.warnings = append(r.warnings, f.name+": "+printable(fmt.Sprintf(format, args...)))
}

// piece adds the objects in a piece, which lies depth lists deep, to r.
func (d *decoder) piece(r *result, f *file, piece split.Piece, depth int) error {
	pieces, err := piece.Expand()
	if err != nil {
		return place{file: f.name}.wrap(err)
	}
	if d.role != asCluster {
		if err := piece.RepeatedKey(); err != nil {
			r.warn(f, "%v: the last value counts", err)
		}
	}
	for _, p := range pieces {
		at := place{f.name, p.Line}
		if p.Form != split.Object {
			err = at.wrap(d.autoscalerNode(r, at, p))
		} else {
			err = d.value(r, f, p, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// value adds the object or nested list in a JSON piece to r.
func (d *decoder) value(r *result, f *file, p split.Piece, depth int) error {
	at := place{f.name, p.Line}
	stated, isObject := sniff(p.Data, p.Implied.Kind != "")
	switch {
	case string(p.Data) == "null", stated.Kind == "" && d.collectionError(r, f, p.Data):
		return nil
	case !isObject && d.role == asCluster && f.isForeign():
		return nil
	case !isObject:
		return at.wrap(fmt.Errorf("not a Kubernetes object in YAML or JSON: %s", excerpt(p.Data)))
	case stated.Kind == "" && p.Eventual != nil:
		r.waiting = compress(p.Data)
		return nil
	}
	gvk, err := d.typeOf(f, p, stated)
	if err != nil || gvk.Empty() {
		return at.wrap(err)
	}
	if strings.HasSuffix(gvk.Kind, "List") && hasItems(p.Data) {
		return d.nestedList(r, f, p, depth+1)
	}
	k := kinds().find(gvk)
	if k == nil || !d.reads(k) {
		return at.wrap(d.unread(r, f, gvk, p.Data))
	}
	object, err := d.object(k, gvk, p.Data)
	if err == nil {
		err = d.checkWhole(object)
	}
	if err != nil {
		return at.wrap(describe(gvk.Kind, p.Data, err))
	}
	if !kinds().scheme.Recognizes(gvk) {
		r.warn(f, "%s %s is read as %s", gvk.GroupVersion(), gvk.Kind, k.GroupVersion())
	}
	d.finish(k, object)
	r.entries = append(r.entries, entry{object: object, place: at})
	return nil
}

// typeOf returns the type that an object states or its surroundings imply, or none if it is to be skipped.
func (d *decoder) typeOf(f *file, p split.Piece, stated metav1.TypeMeta) (schema.GroupVersionKind, error) {
	var none schema.GroupVersionKind
	implied := p.Implied
	if implied.Kind == "" && d.role == asCluster && f.kind != nil && stated == (metav1.TypeMeta{}) && nameIn(p.Data) != "" {
		implied.SetGroupVersionKind(f.kind.GroupVersionKind)
	}
	if stated.Kind == "" {
		stated.Kind = implied.Kind
	}
	if stated.APIVersion == "" && stated.Kind == implied.Kind {
		stated.APIVersion = implied.APIVersion
	}
	switch {
	case d.role == asCluster && f.isForeign() && stated.APIVersion == "" && kinds().byName[stated.Kind] == nil:
		return none, nil
	case stated.Kind == "":
		return none, describe("object", p.Data, errors.New("kind is missing"))
	case stated.APIVersion == "":
		return none, describe(stated.Kind, p.Data, errors.New("apiVersion is missing"))
	}
	gv, err := schema.ParseGroupVersion(stated.APIVersion)
	if err != nil || gv.Version == "" || gv.Version == runtime.APIVersionInternal {
		return none, describe(stated.Kind, p.Data, fmt.Errorf("apiVersion: %q is not valid", stated.APIVersion))
	}
	return gv.WithKind(stated.Kind), nil
}

func (d *decoder) nestedList(r *result, f *file, list split.Piece, depth int) error {
	at := place{f.name, list.Line}
	if depth > maxListNesting {
		return at.wrap(fmt.Errorf("%w: lists are nested more than %d deep", ErrLimit, maxListNesting))
	}
	items, err := split.Items(list.Data)
	if err != nil {
		return at.wrap(err)
	}
	for _, item := range items {
		if err := d.piece(r, f, item, depth); err != nil {
			return err
		}
	}
	return nil
}

// object decodes data, of type gvk, as an object of kind k.
func (d *decoder) object(k *kind, gvk schema.GroupVersionKind, data []byte) (store.Object, error) {
	how := strictly
	if d.role == asCluster {
		how = leniently
		if k.Kind == "Pod" && d.trims() && trim.Skippable(data) {
			how = skippingInPods
		}
	}
	scheme := kinds().scheme
	if scheme.Recognizes(gvk) {
		return d.version(k, gvk, data, how)
	}
	// A later version only adds fields. An earlier one may have had another shape, and
	// is safe to read only if every field is understood.
	unknown := fmt.Errorf("apiVersion: %s is not known; use %s", gvk.GroupVersion(), k.GroupVersion())
	if !k.isNewer(gvk.Version) {
		how = strictly
	} else if d.role != asCluster {
		return nil, unknown
	}
	object, err := d.version(k, k.GroupVersionKind, data, how)
	if err != nil {
		return nil, fmt.Errorf("%w, in which %w", unknown, err)
	}
	return object, nil
}

// version decodes data as a version that the scheme knows, and converts it to k's own.
func (d *decoder) version(k *kind, gvk schema.GroupVersionKind, data []byte, how decoding) (store.Object, error) {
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

// finish gives an object its last form.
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
