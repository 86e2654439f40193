// Package nodegroup describes the kinds of node that a cluster can gain, and
// makes new nodes from them. A group is written by hand, or inferred from the
// nodes that a cluster has.
package nodegroup

import (
	"iter"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the apiVersion of a NodeGroup in a file.
var GroupVersion = schema.GroupVersion{Group: "whatif", Version: "v1alpha1"}

// AddToScheme registers NodeGroup with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &NodeGroup{})
	return nil
}

// NodeGroup is a kind of node that can be added to a cluster.
//
// The nodes stamped from a group share memory with it: edit neither afterwards.
// Its methods only read it, and may run concurrently.
type NodeGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec"`
}

// Spec says what a group's nodes are like, and what they cost.
type Spec struct {
	// MaxNewNodes is how many nodes may be added. Nil means no limit.
	MaxNewNodes *int `json:"maxNewNodes,omitempty"`
	// Cost is the price of one node, in any unit. Set it on all groups or none.
	Cost *float64 `json:"cost,omitempty"`
	// Template is a node of the group. Its name defaults to the group's, and its
	// capacity to its allocatable.
	Template v1.Node `json:"template"`
	// Objects are what each node brings: ResourceSlices, a CSINode,
	// PersistentVolumes and CSIStorageCapacities, each in the Object field.
	// Whatever refers to the template's node will refer to the new one.
	Objects []runtime.RawExtension `json:"objects,omitempty"`
}

// DeepCopy returns a copy that shares no memory with g.
func (g *NodeGroup) DeepCopy() *NodeGroup {
	c := &NodeGroup{TypeMeta: g.TypeMeta}
	c.ObjectMeta = *g.ObjectMeta.DeepCopy()
	g.Spec.Template.DeepCopyInto(&c.Spec.Template)
	if g.Spec.MaxNewNodes != nil {
		c.Spec.MaxNewNodes = new(*g.Spec.MaxNewNodes)
	}
	if g.Spec.Cost != nil {
		c.Spec.Cost = new(*g.Spec.Cost)
	}
	for _, object := range g.Spec.Objects {
		c.Spec.Objects = append(c.Spec.Objects, *object.DeepCopy())
	}
	return c
}

// DeepCopyObject implements runtime.Object.
func (g *NodeGroup) DeepCopyObject() runtime.Object { return g.DeepCopy() }

// objectsOf yields a group's objects of type T, each with its index.
func objectsOf[T runtime.Object](g *NodeGroup) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i, raw := range g.Spec.Objects {
			if object, ok := raw.Object.(T); ok && !yield(i, object) {
				return
			}
		}
	}
}
