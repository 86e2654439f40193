package e2e

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	tu "github.com/kube-whatif/whatif/testutils"
)

// on has the scheduler put a pod on a node.
func on(node string) tu.PodOption { return tu.NodeSelector(v1.LabelHostname + "=" + node) }

func class(name string) tu.PodOption { return func(pod *v1.Pod) { pod.Spec.PriorityClassName = name } }

func priorityClass(name string, value int32) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{ObjectMeta: named(name), Value: value}
}

// ownGPU gives a pod a claim from gpuTemplate.
func ownGPU(pod *v1.Pod) {
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("gpu")}}
}

func gpuTemplate() *resourcev1.ResourceClaimTemplate {
	return &resourcev1.ResourceClaimTemplate{ObjectMeta: named("gpu"), Spec: resourcev1.ResourceClaimTemplateSpec{Spec: tu.DeviceClaim("gpu", "gpu", 1).Spec}}
}

func daemonSet(app string, options ...tu.PodOption) *appsv1.DaemonSet {
	like := tu.ReplicaSet(app, 1, options...).Spec
	return &appsv1.DaemonSet{ObjectMeta: named(app), Spec: appsv1.DaemonSetSpec{Selector: like.Selector, Template: like.Template}}
}

func statefulSet(app string, replicas int32, options ...tu.PodOption) *appsv1.StatefulSet {
	like := tu.ReplicaSet(app, replicas, options...).Spec
	return &appsv1.StatefulSet{ObjectMeta: named(app), Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: like.Selector, Template: like.Template}}
}

func job(app string, parallelism int32, options ...tu.PodOption) *batchv1.Job {
	template := tu.ReplicaSet(app, parallelism, options...).Spec.Template
	template.Spec.RestartPolicy = v1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: named(app), Spec: batchv1.JobSpec{Parallelism: &parallelism, Template: template}}
}

func minAvailable(selector string, pods int32) policyv1.PodDisruptionBudgetSpec {
	return policyv1.PodDisruptionBudgetSpec{Selector: tu.Selector(selector), MinAvailable: new(intstr.FromInt32(pods))}
}

func oneAtATime(selector string) policyv1.PodDisruptionBudgetSpec {
	return policyv1.PodDisruptionBudgetSpec{Selector: tu.Selector(selector), MaxUnavailable: new(intstr.FromInt32(1))}
}
