package nodegroup

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
)

// ErrInvalid is wrapped by every error that reports a group which cannot work.
var ErrInvalid = errors.New("invalid node group")

// Validate checks each group, that their names differ, and that all or none of
// them have a cost.
func Validate(groups []*NodeGroup) error {
	seen := map[string]bool{}
	for _, g := range groups {
		if err := g.Validate(); err != nil {
			return err
		}
		if seen[g.Name] {
			return fmt.Errorf("%w %q: the name is used twice", ErrInvalid, g.Name)
		}
		seen[g.Name] = true
		if priced, free := groups[0], g; (priced.Spec.Cost == nil) != (free.Spec.Cost == nil) {
			if priced.Spec.Cost == nil {
				priced, free = free, priced
			}
			return fmt.Errorf("%w %q: it has no spec.cost but %q has: give all groups a cost, or none", ErrInvalid, free.Name, priced.Name)
		}
	}
	return nil
}

// Validate reports, by field, what keeps the group from making working nodes.
func (g *NodeGroup) Validate() error {
	if g == nil {
		return fmt.Errorf("%w: it is nil", ErrInvalid)
	}
	var errs field.ErrorList
	spec := field.NewPath("spec")
	if g.Name == "" {
		errs = append(errs, field.Required(field.NewPath("metadata", "name"), ""))
	}
	if n := g.Spec.MaxNewNodes; n != nil && *n < 0 {
		errs = append(errs, field.Invalid(spec.Child("maxNewNodes"), *n, "must not be negative"))
	}
	if cost := g.Spec.Cost; cost != nil && (*cost < 0 || math.IsNaN(*cost) || math.IsInf(*cost, 0)) {
		errs = append(errs, field.Invalid(spec.Child("cost"), *cost, "must be finite and not negative"))
	}
	errs = append(errs, validateTemplate(&g.Spec.Template, spec.Child("template"))...)
	errs = append(errs, g.validateObjects(spec.Child("objects"))...)
	if len(errs) > 0 {
		return fmt.Errorf("%w %q: %w", ErrInvalid, g.Name, errs.ToAggregate())
	}
	return nil
}

func validateTemplate(node *v1.Node, path *field.Path) field.ErrorList {
	errs := metavalidation.ValidateLabels(node.Labels, path.Child("metadata", "labels"))
	effects := []v1.TaintEffect{v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule, v1.TaintEffectNoExecute}
	for i, taint := range node.Spec.Taints {
		if !slices.Contains(effects, taint.Effect) {
			errs = append(errs, field.NotSupported(path.Child("spec", "taints").Index(i).Child("effect"), taint.Effect, effects))
		}
	}

	allocatable, path := node.Status.Allocatable, path.Child("status", "allocatable")
	switch {
	case len(allocatable) == 0:
		errs = append(errs, field.Required(path, "a node with no allocatable resources can run nothing"))
	case allocatable.Pods().IsZero():
		errs = append(errs, field.Required(path.Key("pods"), "a node with no room for pods can run nothing; 110 is usual"))
	}
	for _, name := range slices.Sorted(maps.Keys(allocatable)) {
		if quantity := allocatable[name]; quantity.Sign() < 0 {
			errs = append(errs, field.Invalid(path.Key(string(name)), quantity.String(), "must not be negative"))
		}
	}
	return errs
}

func (g *NodeGroup) validateObjects(path *field.Path) (errs field.ErrorList) {
	for i, raw := range g.Spec.Objects {
		switch raw.Object.(type) {
		case *resourcev1.ResourceSlice, *storagev1.CSINode, *v1.PersistentVolume, *storagev1.CSIStorageCapacity:
		case nil:
			errs = append(errs, field.Required(path.Index(i), "the object has not been decoded"))
		default:
			errs = append(errs, field.NotSupported(path.Index(i).Child("kind"), kindOf(raw.Object),
				[]string{"ResourceSlice", "CSINode", "PersistentVolume", "CSIStorageCapacity"}))
		}
	}
	if len(errs) > 0 {
		return errs
	}

	node, objects := g.Stamp("new-node")
	seen := map[types.UID]bool{}
	for i, object := range objects {
		uid := object.(metav1.Object).GetUID()
		if seen[uid] {
			errs = append(errs, field.Duplicate(path.Index(i), kindOf(object)+" "+g.Spec.Objects[i].Object.(metav1.Object).GetName()))
		}
		seen[uid] = true
		if err := validateReach(object, node, path.Index(i)); err != nil {
			errs = append(errs, err)
		}
	}
	return append(errs, g.validatePools(path)...)
}

func kindOf(object runtime.Object) string {
	return reflect.Indirect(reflect.ValueOf(object)).Type().Name()
}

// validateReach checks that a stamped object serves the node that brings it.
func validateReach(object runtime.Object, node *v1.Node, path *field.Path) *field.Error {
	switch object := object.(type) {
	case *resourcev1.ResourceSlice:
		if object.Spec.AllNodes != nil && *object.Spec.AllNodes {
			return field.Forbidden(path.Child("spec", "allNodes"), "devices that all nodes share belong to the cluster, not to a node")
		}
		if object.Spec.NodeSelector != nil && !selects(object.Spec.NodeSelector, node) {
			return unreachable(path.Child("spec", "nodeSelector"))
		}
	case *v1.PersistentVolume:
		if affinity := object.Spec.NodeAffinity; affinity == nil || !selects(affinity.Required, node) {
			return unreachable(path.Child("spec", "nodeAffinity"))
		}
	case *storagev1.CSIStorageCapacity:
		if !covers(object, node) {
			return unreachable(path.Child("nodeTopology"))
		}
	}
	return nil
}

func unreachable(path *field.Path) *field.Error {
	return field.Required(path, "it must select the template's node")
}

// selects reports whether a selector is valid and matches node.
func selects(selector *v1.NodeSelector, node *v1.Node) bool {
	matches, err := corev1helpers.MatchNodeSelectorTerms(node, selector)
	return err == nil && matches
}

func covers(capacity *storagev1.CSIStorageCapacity, node *v1.Node) bool {
	selector, err := metav1.LabelSelectorAsSelector(capacity.NodeTopology)
	return err == nil && selector.Matches(labels.Set(node.Labels))
}
