package simulator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"

	tu "github.com/kube-whatif/whatif/testutils"
)

func TestGangPreemptsAsAWhole(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.GenericWorkload, true)
	holds := func(name, node, cpus string, priority int32, options ...tu.PodOption) *v1.Pod {
		return tu.Pod(name, append(options, tu.On(node), tu.Requests("cpu="+cpus), tu.Priority(priority))...)
	}
	whole := tu.Gang("whole", 2)
	whole.Spec.DisruptionMode = &schedulingv1beta1.DisruptionMode{All: &schedulingv1beta1.AllDisruptionMode{}}

	for name, test := range map[string]struct {
		cluster           []runtime.Object
		members, minCount int
		policy            v1.PreemptionPolicy
		placed            int
		victims           []string
	}{
		"nobody, if there is room": {cluster: list(holds("x", "small", "4", 1)), members: 2, minCount: 2, placed: 2},
		// A single pod would take the place of the least important one.
		"on the node that scores best when empty": {
			cluster: list(holds("least", "small", "4", 1), holds("x", "large", "8", 2)),
			members: 1, minCount: 1, placed: 1, victims: []string{"x"},
		},
		"the more important are spared": {
			cluster: list(holds("peer", "small", "4", 9), holds("x", "large", "3", 1), holds("y", "large", "3", 2), holds("z", "large", "2", 3)),
			members: 1, minCount: 1, placed: 1, victims: []string{"x"},
		},
		"those under a budget are spared first": {
			cluster: list(holds("peer", "small", "4", 9), holds("x", "large", "4", 1, tu.Labels("app=x")), holds("y", "large", "4", 2), tu.Budget("x", "app=x", 0)),
			members: 1, minCount: 1, placed: 1, victims: []string{"y"},
		},
		"a group that goes as one": {
			cluster: list(whole, holds("x", "small", "4", 0, tu.MemberOf("whole")), holds("y", "large", "8", 0, tu.MemberOf("whole"))),
			members: 1, minCount: 1, placed: 1, victims: []string{"x", "y"},
		},
		"on another node, for its anti-affinity": {
			cluster: list(holds("far", "small", "0", 1, tu.AntiAffinity(v1.LabelTopologyZone, "app=train")), holds("x", "small", "1", 1), holds("y", "large", "1", 1)),
			members: 1, minCount: 1, placed: 1, victims: []string{"far"},
		},
		"for members beyond the minimum": {cluster: list(holds("x", "large", "8", 1)), members: 4, minCount: 1, placed: 3, victims: []string{"x"}},
		"not in vain":                    {cluster: list(holds("x", "large", "8", 1)), members: 4, minCount: 4},
		"not against its policy":         {cluster: list(holds("x", "large", "8", 1)), members: 2, minCount: 2, policy: v1.PreemptNever},
	} {
		t.Run(name, func(t *testing.T) {
			gang := tu.Gang("gang", int32(test.minCount))
			gang.Spec.Priority = new(int32(9))
			sim := tu.Simulator(t, append(test.cluster, gang, tu.Node("small", tu.Zone("1")), tu.Node("large", tu.Zone("1"), tu.Allocatable("cpu=8")))...)
			pods := tu.Pods("train", test.members, tu.MemberOf("gang"), tu.Priority(9), tu.Requests("cpu=3"), func(pod *v1.Pod) {
				if test.policy != "" {
					pod.Spec.PreemptionPolicy = &test.policy
				}
			})
			running := func() int { return len(sim.Snapshot().PodsOn("small")) + len(sim.Snapshot().PodsOn("large")) }
			before := running()
			result, err := sim.Fit(t.Context(), pods)
			tu.Must(t, err)

			var victims []string
			for _, pod := range result.Preempted {
				victims = append(victims, pod.Name)
			}
			slices.Sort(victims)
			if diff := cmp.Diff(test.victims, victims); diff != "" {
				t.Errorf("victims (-want +got):\n%s", diff)
			}
			if placed := len(pods) - len(result.Unplaced()); placed != test.placed || running() != before+placed-len(victims) {
				t.Errorf("placed %d, want %d; the nodes went from %d pods to %d", placed, test.placed, before, running())
			}
		})
	}
}

func TestGangHasTheSchedulersMessages(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.GenericWorkload, true)
	sim := tu.Simulator(t, tu.Gang("gang", 3), cpuNode("a", 4))
	result, err := sim.Fit(t.Context(), tu.Pods("train", 3, tu.MemberOf("gang"), tu.Requests("cpu=3")))
	tu.Must(t, err)
	for i, want := range []string{"pod group is unschedulable, minCount (3)", "0/1 nodes are available", "minCount (3)"} {
		if got := result.Pods[i].Rejection.Message; !strings.HasPrefix(got, want) {
			t.Errorf("member %d: got %q, want it to begin %q", i, got, want)
		}
	}
}
