package workload

import (
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	schedulingv1alpha3 "k8s.io/api/scheduling/v1alpha3"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/snapshot"
)

func enabled(gate featuregate.Feature) bool { return feature.DefaultFeatureGate.Enabled(gate) }

// checkGates refuses a gang that the cluster would not treat as one. An API
// server drops such fields in silence, which here would be a wrong answer.
func checkGates(object snapshot.Object) error {
	var needs []featuregate.Feature
	template := podtemplate.Of(object)
	switch object := object.(type) {
	case *v1.Pod:
		template = &v1.PodTemplateSpec{Spec: object.Spec}
	case *batchv1.Job:
		if object.Spec.Scheduling != nil {
			needs = append(needs, features.GenericWorkload, features.WorkloadWithJob)
		}
	case *schedulingv1alpha3.CompositePodGroup:
		needs = append(needs, features.GenericWorkload, features.CompositePodGroup)
	case *schedulingv1beta1.PodGroup:
		needs = append(needs, features.GenericWorkload)
		if len(object.Spec.ResourceClaims) > 0 {
			needs = append(needs, features.DRAWorkloadResourceClaims)
		}
		if object.Spec.SchedulingConstraints != nil {
			needs = append(needs, features.TopologyAwareWorkloadScheduling)
		}
	}
	if template != nil && template.Spec.SchedulingGroup != nil {
		needs = append(needs, features.GenericWorkload)
	}
	for _, gate := range needs {
		if !enabled(gate) {
			return fmt.Errorf("%w: %s", ErrGateOff, gate)
		}
	}
	return nil
}
