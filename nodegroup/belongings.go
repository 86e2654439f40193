package nodegroup

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/storage/volume"
)

// belongings finds the objects that come and go with a node. Volumes and
// capacities are filed under each value that their selectors demand, since
// drivers name the node in labels of their own.
type belongings struct {
	slices     map[string][]*resourcev1.ResourceSlice
	csiNodes   map[string]*storagev1.CSINode
	volumes    map[string][]*v1.PersistentVolume
	capacities map[string][]*storagev1.CSIStorageCapacity
	staticPods map[string][]*v1.Pod
	dynamic    map[string]bool // storage classes that make volumes on demand
}

func indexBelongings(objects []runtime.Object) *belongings {
	b := &belongings{
		slices:     map[string][]*resourcev1.ResourceSlice{},
		csiNodes:   map[string]*storagev1.CSINode{},
		volumes:    map[string][]*v1.PersistentVolume{},
		capacities: map[string][]*storagev1.CSIStorageCapacity{},
		staticPods: map[string][]*v1.Pod{},
		dynamic:    map[string]bool{},
	}
	for _, object := range objects {
		switch object := object.(type) {
		case *resourcev1.ResourceSlice:
			if node := object.Spec.NodeName; node != nil {
				b.slices[*node] = append(b.slices[*node], object)
			}
		case *v1.Pod:
			if _, mirror := object.Annotations[v1.MirrorPodAnnotationKey]; mirror && object.Status.Phase != v1.PodSucceeded && object.Status.Phase != v1.PodFailed {
				b.staticPods[object.Spec.NodeName] = append(b.staticPods[object.Spec.NodeName], object)
			}
		case *storagev1.CSINode:
			b.csiNodes[object.Name] = object
		case *storagev1.StorageClass:
			b.dynamic[object.Name] = object.Provisioner != volume.NotSupportedProvisioner
		case *v1.PersistentVolume:
			for _, value := range demandedValues(object.Spec.NodeAffinity) {
				b.volumes[value] = append(b.volumes[value], object)
			}
		case *storagev1.CSIStorageCapacity:
			// A selector that is more than a set of labels is not one node's.
			topology, _ := metav1.LabelSelectorAsMap(object.NodeTopology)
			for _, value := range topology {
				b.capacities[value] = append(b.capacities[value], object)
			}
		}
	}
	return b
}

func demandedValues(affinity *v1.VolumeNodeAffinity) (values []string) {
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return nil
	}
	term := affinity.Required.NodeSelectorTerms[0]
	for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
		if requirement.Operator == v1.NodeSelectorOpIn && len(requirement.Values) == 1 {
			values = append(values, requirement.Values[0])
		}
	}
	return values
}

// of returns a node's objects as they were before any pod used them.
func (b *belongings) of(node *v1.Node) (objects []runtime.RawExtension) {
	add := func(object runtime.Object) { objects = append(objects, runtime.RawExtension{Object: object}) }
	for _, slice := range newestGenerations(filedUnder(b.slices, node.Name)) {
		add(untainted(slice))
	}
	if csiNode := b.csiNodes[node.Name]; csiNode != nil {
		add(csiNode)
	}

	hostname := node.Labels[v1.LabelHostname]
	var provisioned []*v1.PersistentVolume
	for _, pv := range filedUnder(b.volumes, node.Name, hostname) {
		switch {
		case !selects(pv.Spec.NodeAffinity.Required, node):
		case b.dynamic[pv.Spec.StorageClassName]:
			provisioned = append(provisioned, pv)
		default:
			unclaimed := &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pv.Name, Labels: pv.Labels}, Spec: pv.Spec}
			unclaimed.Spec.ClaimRef = nil
			add(unclaimed)
		}
	}
	for _, capacity := range filedUnder(b.capacities, node.Name, hostname) {
		if covers(capacity, node) {
			add(refunded(capacity, provisioned))
		}
	}
	return objects
}

// filedUnder returns the objects under any of keys, once each and by name.
func filedUnder[T interface {
	comparable
	metav1.Object
}](index map[string][]T, keys ...string) (objects []T) {
	for _, key := range keys {
		objects = append(objects, index[key]...)
	}
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetNamespace(), b.GetNamespace()))
	})
	return slices.Compact(objects)
}

// untainted drops the taints by which a driver reports on one device's health.
func untainted(slice *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	slice = slice.DeepCopy()
	for i := range slice.Spec.Devices {
		slice.Spec.Devices[i].Taints = nil
	}
	return slice
}

// refunded gives back the space that volumes have taken from a capacity.
func refunded(capacity *storagev1.CSIStorageCapacity, volumes []*v1.PersistentVolume) *storagev1.CSIStorageCapacity {
	capacity = capacity.DeepCopy()
	for _, pv := range volumes {
		if capacity.Capacity != nil && pv.Spec.StorageClassName == capacity.StorageClassName {
			capacity.Capacity.Add(*pv.Spec.Capacity.Storage())
		}
	}
	return capacity
}
