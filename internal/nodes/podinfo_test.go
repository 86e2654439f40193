package nodes_test

import (
	"reflect"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
	tu "github.com/kube-whatif/whatif/testutils"
)

// Every combination of the inputs goes through one cache, so that an input
// which is missing from its key gives some pod another's sums.
func TestSharedPodInfosEqualTheSchedulers(t *testing.T) {
	status := func(pod *v1.Pod) *v1.ContainerStatus {
		if pod.Status.ContainerStatuses == nil {
			pod.Status.ContainerStatuses = []v1.ContainerStatus{{Name: "main", Resources: &v1.ResourceRequirements{}}}
		}
		return &pod.Status.ContainerStatuses[0]
	}
	inputs := []tu.PodOption{
		tu.Requests("cpu=1,memory=2Gi"),
		tu.Requests("cpu=1,memory=3Gi"),
		func(p *v1.Pod) { p.Spec.InitContainers[0].RestartPolicy = new(v1.ContainerRestartPolicyAlways) },
		func(p *v1.Pod) { p.Spec.Overhead = tu.Resources("cpu=10m") },
		func(p *v1.Pod) { p.Spec.Resources = &v1.ResourceRequirements{Requests: tu.Resources("cpu=5")} },
		func(p *v1.Pod) { p.Status.Resources = &v1.ResourceRequirements{Requests: tu.Resources("cpu=6")} },
		func(p *v1.Pod) { p.Status.AllocatedResources = tu.Resources("cpu=7") },
		func(p *v1.Pod) { status(p).AllocatedResources = tu.Resources("cpu=3") },
		func(p *v1.Pod) { status(p).Resources.Requests = tu.Resources("memory=1Gi,cpu=2") },
		func(p *v1.Pod) {
			p.Status.Conditions = []v1.PodCondition{{Type: v1.PodResizePending, Status: v1.ConditionTrue, Reason: v1.PodReasonInfeasible}}
		},
		tu.AntiAffinity(v1.LabelHostname, "app=a"),
		func(p *v1.Pod) { p.Namespace = "other" },
	}
	var infos nodes.PodInfos
	for combination := range 1 << len(inputs) {
		pod := tu.Pod("p")
		pod.Spec.InitContainers = []v1.Container{{Name: "init", Resources: v1.ResourceRequirements{Requests: tu.Resources("cpu=500m")}}}
		for i, input := range inputs {
			if combination&(1<<i) != 0 {
				input(pod)
			}
		}
		want, err := framework.NewPodInfo(pod)
		tu.Must(t, err)
		want.CalculateResource()
		if got := infos.For(pod); !reflect.DeepEqual(got, want) {
			t.Fatalf("inputs %b: got %+v, want %+v", combination, got.CalculateResource().Resource, want.CalculateResource().Resource)
		}
	}
}
