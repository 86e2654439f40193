package testutils

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// NodeOption changes a node.
type NodeOption = func(*v1.Node)

// Node returns a ready node with its hostname label, 4 CPUs, 16 GiB of memory
// and room for 110 pods.
func Node(name string, options ...NodeOption) *v1.Node {
	node := &v1.Node{ObjectMeta: clusterWide(name)}
	node.Labels = map[string]string{v1.LabelHostname: name}
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}
	node.Status.Capacity, node.Status.Allocatable = v1.ResourceList{}, v1.ResourceList{}
	Allocatable("cpu=4,memory=16Gi,pods=110")(node)
	return with(node, options)
}

// Allocatable sets some of a node's resources, as in "cpu=8,example.com/gpu=2".
func Allocatable(resources string) NodeOption {
	return func(node *v1.Node) {
		maps.Copy(node.Status.Capacity, Resources(resources))
		maps.Copy(node.Status.Allocatable, Resources(resources))
	}
}

// NodeLabels adds labels to a node, as in "pool=gpu,disk=ssd".
func NodeLabels(list string) NodeOption {
	return func(node *v1.Node) { node.Labels = labels.Merge(node.Labels, pairs(list)) }
}

// Zone puts a node in a zone.
func Zone(zone string) NodeOption { return NodeLabels(v1.LabelTopologyZone + "=" + zone) }

// Taint taints a node.
func Taint(key string, effect v1.TaintEffect) NodeOption {
	return func(node *v1.Node) { node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: key, Effect: effect}) }
}

// Cordoned marks a node unschedulable.
func Cordoned() NodeOption { return func(node *v1.Node) { node.Spec.Unschedulable = true } }

// HasImage says that a node has pulled an image.
func HasImage(name string, bytes int64) NodeOption {
	return func(node *v1.Node) {
		node.Status.Images = append(node.Status.Images, v1.ContainerImage{Names: []string{name}, SizeBytes: bytes})
	}
}
