package simulator

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The marks by which people keep autoscalers away from a node or a pod.
const (
	safeToEvict        = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	safeToEvictVolumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	scaleDownDisabled  = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	doNotDisrupt       = "karpenter.sh/do-not-disrupt"
	controlPlaneRole   = "node-role.kubernetes.io/control-plane"
)

func whyNodeStays(node *v1.Node) string {
	if _, found := node.Labels[controlPlaneRole]; found {
		return "it is a control-plane node"
	}
	for _, annotation := range [...]string{scaleDownDisabled, doNotDisrupt} {
		if node.Annotations[annotation] == "true" {
			return "it is annotated " + annotation
		}
	}
	return ""
}

// undisruptable reports whether a pod has Karpenter's mark. That also takes a
// duration, after which the pod may go. A plan does not depend on the clock, so
// that counts as well.
func undisruptable(pod *v1.Pod) bool {
	mark := pod.Annotations[doNotDisrupt]
	return mark != "" && mark != "false"
}

func whyPodStays(pod *v1.Pod) string {
	switch safe := pod.Annotations[safeToEvict]; {
	case undisruptable(pod):
		return "it is annotated " + doNotDisrupt
	case safe == "false":
		return "it is annotated " + safeToEvict + "=false"
	case safe == "true":
		return ""
	case metav1.GetControllerOfNoCopy(pod) == nil:
		return "it has no controller to replace it"
	}
	if volume := emptyDirOf(pod, strings.Split(pod.Annotations[safeToEvictVolumes], ",")); volume != "" {
		return fmt.Sprintf("its emptyDir volume %s would be lost", volume)
	}
	return ""
}
