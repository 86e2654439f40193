package nodegroup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Stamp returns a new node of a valid group, and the objects that it brings in
// the order of Spec.Objects. They share with the group whatever does not name
// the node, such as device lists.
func (g *NodeGroup) Stamp(name string) (*v1.Node, []runtime.Object) {
	template := &g.Spec.Template
	s := stamper{from: cmp.Or(template.Name, g.Name), hostname: template.Labels[v1.LabelHostname], to: name}
	s.labels = make(map[string]string, len(template.Labels)+1)
	for key, value := range template.Labels {
		if strings.HasSuffix(key, "/hostname") && s.isOld(value) {
			value = name
		}
		s.labels[key] = value
	}
	s.labels[v1.LabelHostname] = name

	var objects []runtime.Object
	for _, raw := range g.Spec.Objects {
		if object := s.object(raw.Object); object != nil {
			objects = append(objects, object)
		}
	}

	node := &v1.Node{ObjectMeta: s.meta("node", name, &template.ObjectMeta), Spec: template.Spec, Status: template.Status}
	node.Labels = s.labels
	if len(node.Status.Capacity) == 0 {
		node.Status.Capacity = node.Status.Allocatable
	}
	return node, objects
}

// stamper points objects that belong to one node at another.
type stamper struct {
	from, hostname string // of the template
	to             string
	// labels are the new node's. That a label's value is the template's name
	// proves nothing: a group "gpu" may well have "pool: gpu". So a label follows
	// the name only if one of the node's objects finds the node by it.
	labels map[string]string
}

func (s *stamper) isOld(value string) bool {
	return value != "" && (value == s.from || value == s.hostname)
}

// follow returns the value that a selector on a label must have for the new
// node, and gives the node that label.
func (s *stamper) follow(key, value string) string {
	if !s.isOld(value) {
		return value
	}
	if s.isOld(s.labels[key]) {
		s.labels[key] = s.to
	}
	return s.to
}

func (s *stamper) followAll(key string, values []string) {
	for i, value := range values {
		values[i] = s.follow(key, value)
	}
}

func (s *stamper) meta(kind, name string, old *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, UID: types.UID("new-" + kind + "-" + name), Labels: old.Labels, Annotations: old.Annotations}
}

// object returns nil for a kind that a node cannot bring.
func (s *stamper) object(object runtime.Object) runtime.Object {
	switch object := object.(type) {
	case *resourcev1.ResourceSlice:
		return s.slice(object)
	case *storagev1.CSINode:
		return s.csiNode(object)
	case *v1.PersistentVolume:
		return s.volume(object)
	case *storagev1.CSIStorageCapacity:
		return s.capacity(object)
	}
	return nil
}

func (s *stamper) slice(old *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{ObjectMeta: s.meta("slice", s.to+"-"+old.Name, &old.ObjectMeta), Spec: old.Spec}
	spec := &slice.Spec
	if s.isOld(spec.Pool.Name) {
		spec.Pool.Name = s.to
	} else {
		spec.Pool.Name = s.to + "/" + spec.Pool.Name
	}
	switch {
	case spec.NodeSelector != nil:
		spec.NodeSelector = s.selector(spec.NodeSelector)
	case spec.PerDeviceNodeSelection != nil && *spec.PerDeviceNodeSelection:
		spec.Devices = slices.Clone(spec.Devices)
		for i := range spec.Devices {
			device := &spec.Devices[i]
			device.NodeSelector = s.selector(device.NodeSelector)
			if device.NodeName != nil {
				device.NodeName = new(s.to)
			}
		}
	default:
		spec.NodeName = new(s.to)
	}
	return slice
}

func (s *stamper) csiNode(old *storagev1.CSINode) *storagev1.CSINode {
	csiNode := &storagev1.CSINode{ObjectMeta: s.meta("csinode", s.to, &old.ObjectMeta), Spec: old.Spec}
	csiNode.Spec.Drivers = slices.Clone(old.Spec.Drivers)
	for i := range csiNode.Spec.Drivers {
		driver := &csiNode.Spec.Drivers[i]
		driver.NodeID = s.to
		for _, key := range driver.TopologyKeys {
			s.follow(key, s.labels[key])
		}
	}
	return csiNode
}

func (s *stamper) volume(old *v1.PersistentVolume) *v1.PersistentVolume {
	volume := &v1.PersistentVolume{ObjectMeta: s.meta("volume", s.to+"-"+old.Name, &old.ObjectMeta), Spec: old.Spec}
	volume.Spec.ClaimRef = nil
	volume.Status.Phase = v1.VolumeAvailable
	if affinity := old.Spec.NodeAffinity; affinity != nil {
		volume.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: s.selector(affinity.Required)}
	}
	if old.Spec.CSI != nil { // attach limits count volumes by handle
		volume.Spec.CSI = new(*old.Spec.CSI)
		volume.Spec.CSI.VolumeHandle = volume.Name
	}
	if s.isOld(old.Labels[v1.LabelHostname]) {
		volume.Labels = maps.Clone(old.Labels)
		volume.Labels[v1.LabelHostname] = s.to
	}
	return volume
}

func (s *stamper) capacity(old *storagev1.CSIStorageCapacity) *storagev1.CSIStorageCapacity {
	capacity := *old
	capacity.ObjectMeta = s.meta("capacity", s.to+"-"+old.Name, &old.ObjectMeta)
	capacity.Namespace = cmp.Or(old.Namespace, metav1.NamespaceDefault)
	capacity.UID += types.UID("/" + capacity.Namespace) // other namespaces may have the same name
	if topology := old.NodeTopology.DeepCopy(); topology != nil {
		for key, value := range topology.MatchLabels {
			topology.MatchLabels[key] = s.follow(key, value)
		}
		for _, requirement := range topology.MatchExpressions {
			s.followAll(requirement.Key, requirement.Values)
		}
		capacity.NodeTopology = topology
	}
	return &capacity
}

func (s *stamper) selector(old *v1.NodeSelector) *v1.NodeSelector {
	if old == nil {
		return nil
	}
	selector := old.DeepCopy()
	for _, term := range selector.NodeSelectorTerms {
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			s.followAll(requirement.Key, requirement.Values)
		}
	}
	return selector
}
