package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kube-whatif/whatif/snapshot"
)

// keepLiveState gives an object that replaces a live one, which may be nil, the
// fields that the cluster fills in and that a manifest leaves out.
func keepLiveState(object, live snapshot.Object) {
	switch object := object.(type) {
	case *v1.Namespace:
		if live != nil {
			object.Labels = union(live.GetLabels(), object.Labels)
		}
	case *v1.Node:
		if live, ok := live.(*v1.Node); ok {
			keepNodeState(object, live)
		}
	case *v1.PersistentVolume:
		object.Status = v1.PersistentVolumeStatus{Phase: v1.VolumeAvailable}
		if live, ok := live.(*v1.PersistentVolume); ok {
			object.Spec.ClaimRef, object.Status = live.Spec.ClaimRef, live.Status
		}
	case *policyv1.PodDisruptionBudget:
		if live, ok := live.(*policyv1.PodDisruptionBudget); ok {
			object.Status = live.Status
		}
	}
}

func keepNodeState(node, live *v1.Node) {
	node.Labels, node.Annotations = union(live.Labels, node.Labels), union(live.Annotations, node.Annotations)
	node.Spec.Unschedulable = node.Spec.Unschedulable || live.Spec.Unschedulable
	if node.Spec.Taints == nil {
		node.Spec.Taints = live.Spec.Taints
	}
	if len(node.Status.Allocatable) == 0 {
		node.Status = live.Status
	}
}

// samePod reports whether a live pod is the admitted one, as far as scheduling
// goes. The live one may be trimmed, and webhooks may have added to it.
func samePod(admitted, live *v1.Pod) bool {
	running := slices.Concat(live.Spec.InitContainers, live.Spec.Containers)
	for _, c := range slices.Concat(admitted.Spec.InitContainers, admitted.Spec.Containers) {
		if !slices.ContainsFunc(running, func(other v1.Container) bool {
			return c.Name == other.Name && c.Image == other.Image && equality.Semantic.DeepEqual(c.Resources, other.Resources)
		}) {
			return false
		}
	}
	placement := func(pod *v1.Pod) *v1.PodTemplateSpec {
		s := &pod.Spec
		template := &v1.PodTemplateSpec{Spec: v1.PodSpec{
			NodeName: s.NodeName, NodeSelector: s.NodeSelector, Affinity: s.Affinity, TopologySpreadConstraints: s.TopologySpreadConstraints,
			Resources: s.Resources, ResourceClaims: s.ResourceClaims, PriorityClassName: s.PriorityClassName, RuntimeClassName: s.RuntimeClassName,
		}}
		template.Labels = pod.Labels
		// Those with a time limit are mostly admission's, and differ between clusters.
		template.Spec.Tolerations = slices.DeleteFunc(slices.Clone(s.Tolerations), func(t v1.Toleration) bool { return t.TolerationSeconds != nil })
		return template
	}
	return equality.Semantic.DeepDerivative(placement(admitted), placement(live)) &&
		slices.Equal(snapshot.VolumeClaimsOf(admitted), snapshot.VolumeClaimsOf(live))
}
