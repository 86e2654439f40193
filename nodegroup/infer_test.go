package nodegroup_test

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/nodegroup"
)

func TestInferredGroups(t *testing.T) {
	const (
		karpenter, karpenterType = "karpenter.sh/nodepool", "karpenter.sh/capacity-type"
		eks, eksType             = "eks.amazonaws.com/nodegroup", "eks.amazonaws.com/capacityType"
		machine, controlPlane    = v1.LabelInstanceTypeStable, "node-role.kubernetes.io/control-plane"
	)
	for want, nodes := range map[string][]runtime.Object{
		"[k-on-demand k-spot unmixed]": {
			node("a", karpenter, "k", karpenterType, "spot"), node("b", karpenter, "k", karpenterType, "on-demand"),
			node("c", karpenter, "unmixed", karpenterType, "spot"),
		},
		"[e-c5 e-m5-on-demand e-m5-spot]": {
			node("a", eks, "e", machine, "m5", eksType, "SPOT"), node("b", eks, "e", machine, "m5", eksType, "ON_DEMAND"),
			node("c", eks, "e", machine, "c5", eksType, "SPOT"),
		},
		"[n2-on-demand n2-spot]": {node("a", machine, "n2", "cloud.google.com/gke-spot", "true"), node("b", machine, "n2")},
		"[d4-on-demand d4-spot]": {node("a", machine, "d4", "kubernetes.azure.com/scalesetpriority", "spot"), node("b", machine, "d4")},
		"[worker]":               {node("a", machine, "m5", controlPlane, ""), node("b", machine, "worker")},
		"[control-plane-m5]":     {node("a", machine, "m5", controlPlane, "")},
	} {
		groups, err := nodegroup.Infer(nodes, "")
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, group := range groups {
			names = append(names, group.Name)
		}
		equal(t, "groups", fmt.Sprint(names), want)
	}
}

func TestInferLeavesRoomForStaticPods(t *testing.T) {
	plain := &v1.Pod{Spec: v1.PodSpec{NodeName: "a", Containers: []v1.Container{{
		Resources: v1.ResourceRequirements{Requests: v1.ResourceList{"cpu": resource.MustParse("900m")}},
	}}}}
	model, static := node("a"), plain.DeepCopy()
	static.Annotations = map[string]string{v1.MirrorPodAnnotationKey: "x"}
	groups, err := nodegroup.Infer([]runtime.Object{model, plain, static}, "")
	if err != nil {
		t.Fatal(err)
	}
	left := groups[0].Spec.Template.Status.Allocatable
	equal(t, "allocatable", fmt.Sprint(left.Cpu(), left.Memory(), left.Pods()), "3 16Gi 109")
	equal(t, "the cluster's node", model, node("a"))
}
