package manifest

import (
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-whatif/whatif/internal/split"
)

// addPiece adds the objects in a piece, which lies depth lists deep, to r.
func (d *decoder) addPiece(r *result, f *file, piece split.Piece, depth int) error {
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
			err = at.wrap(d.addAutoscalerNode(r, at, p))
		} else {
			err = d.addValue(r, f, p, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addValue adds the object or nested list in a JSON piece to r.
func (d *decoder) addValue(r *result, f *file, p split.Piece, depth int) error {
	at := place{f.name, p.Line}
	stated, isObject := sniff(p.Data, p.Implied.Kind != "")
	switch {
	case string(p.Data) == "null", stated.Kind == "" && d.skipCollectionError(r, f, p.Data):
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
		return d.addNestedList(r, f, p, depth+1)
	}
	k := kinds().find(gvk)
	if k == nil || !d.reads(k) {
		return at.wrap(d.skipOrRefuse(r, f, gvk, p.Data))
	}
	object, err := d.decodeWhole(k, gvk, p.Data)
	if err != nil {
		return at.wrap(err)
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

func (d *decoder) addNestedList(r *result, f *file, list split.Piece, depth int) error {
	at := place{f.name, list.Line}
	if depth > maxListNesting {
		return at.wrap(fmt.Errorf("%w: lists are nested more than %d deep", ErrLimit, maxListNesting))
	}
	items, err := split.Items(list.Data)
	if err != nil {
		return at.wrap(err)
	}
	for _, item := range items {
		if err := d.addPiece(r, f, item, depth); err != nil {
			return err
		}
	}
	return nil
}
