// Package podtemplate tells whether a workload's pod template has changed, also
// when one side of the comparison has been trimmed. It also unpins a DaemonSet's pod.
package podtemplate

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HashAnnotation is set on a workload whose template has been trimmed. It holds
// the [Hash] that the template had when it was whole. Whoever gives the workload
// another template must remove it.
const HashAnnotation = "whatif/template-hash"

// Of returns the workload's own pod template, or nil if it has none.
func Of(workload metav1.Object) *v1.PodTemplateSpec {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		return &w.Spec.Template
	case *appsv1.ReplicaSet:
		return &w.Spec.Template
	case *appsv1.StatefulSet:
		return &w.Spec.Template
	case *appsv1.DaemonSet:
		return &w.Spec.Template
	case *batchv1.Job:
		return &w.Spec.Template
	case *v1.ReplicationController:
		return w.Spec.Template
	}
	return nil
}

// HashOf returns the hash of a defaulted workload's whole template: the recorded
// one if there is one. It returns "" for an object with no template.
func HashOf(workload metav1.Object) string {
	if recorded := workload.GetAnnotations()[HashAnnotation]; recorded != "" {
		return recorded
	}
	if template := Of(workload); template != nil {
		return Hash(template)
	}
	return ""
}
