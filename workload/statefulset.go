package workload

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/snapshot"
)

// ordinal returns the number that ends the name of a StatefulSet's pod, or -1.
func ordinal(pod *v1.Pod) int { return atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:]) }

func firstOrdinal(set *appsv1.StatefulSet) int {
	if set.Spec.Ordinals == nil {
		return 0
	}
	return int(set.Spec.Ordinals.Start)
}

// heldBack reports whether a StatefulSet's partition keeps a pod on an earlier
// template than the set's.
func heldBack(controller snapshot.Object, pod *v1.Pod) bool {
	set, ok := controller.(*appsv1.StatefulSet)
	if !ok || set.Spec.UpdateStrategy.RollingUpdate == nil || set.Status.CurrentRevision == set.Status.UpdateRevision {
		return false
	}
	return ordinal(pod) < firstOrdinal(set)+int(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate.Partition, 0))
}
