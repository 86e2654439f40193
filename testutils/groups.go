package testutils

import (
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/nodegroup"
)

// Namespace returns a namespace with labels, as in "team=shop".
func Namespace(name, labelList string) *v1.Namespace {
	namespace := &v1.Namespace{ObjectMeta: clusterWide(name)}
	namespace.Labels = labels.Merge(pairs(labelList), labels.Set{v1.LabelMetadataName: name})
	return namespace
}

// ReplicaSet returns a ReplicaSet of the pods that Pods would return. It does
// not make them.
func ReplicaSet(app string, replicas int32, options ...PodOption) *appsv1.ReplicaSet {
	pod := Pods(app, 1, options...)[0]
	return &appsv1.ReplicaSet{ObjectMeta: namespaced(app), Spec: appsv1.ReplicaSetSpec{
		Replicas: &replicas,
		Selector: Selector("app=" + app),
		Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
	}}
}

// Budget returns a PodDisruptionBudget that allows so many more disruptions.
func Budget(name, selector string, allowed int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: namespaced(name),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: Selector(selector)},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed},
	}
}

// Gang returns a PodGroup that starts only with at least minCount members. It
// needs the feature gate GenericWorkload.
func Gang(name string, minCount int32) *schedulingv1beta1.PodGroup {
	group := &schedulingv1beta1.PodGroup{ObjectMeta: namespaced(name)}
	group.Spec.SchedulingPolicy.Gang = &schedulingv1beta1.GangSchedulingPolicy{MinCount: minCount}
	return group
}

// NodeGroup returns a group, with no cost and no limit, named after its
// template. Each of its nodes brings objects.
func NodeGroup(template *v1.Node, objects ...runtime.Object) *nodegroup.NodeGroup {
	group := &nodegroup.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: template.Name}, Spec: nodegroup.Spec{Template: *template}}
	for _, object := range objects {
		group.Spec.Objects = append(group.Spec.Objects, runtime.RawExtension{Object: object})
	}
	return group
}
