package simulator_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestGangStartsWholeOrNotAtAll(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.GenericWorkload, true)
	type objects = []runtime.Object
	one, member := tu.Requests("cpu=1"), tu.MemberOf("gang")
	members := func(n int, options ...tu.PodOption) []*v1.Pod {
		return tu.Pods("train", n, append(options, one, member)...)
	}
	for name, test := range map[string]struct {
		objects      objects
		pods         []*v1.Pod
		want, reason string
	}{
		"all fit":                 {objects{tu.Gang("gang", 4)}, members(4), "a a a a", ""},
		"enough fit":              {objects{tu.Gang("gang", 3)}, members(5), "a a a a -", "Insufficient cpu"},
		"too few fit":             {objects{tu.Gang("gang", 5)}, members(5), "- - - - -", "Insufficient cpu"},
		"too few exist":           {objects{tu.Gang("gang", 3)}, members(2), "- -", "minCount"},
		"running members count":   {objects{tu.Gang("gang", 3), tu.Pod("old", member, tu.On("a"))}, members(2), "a a", ""},
		"pending members count":   {objects{tu.Gang("gang", 3), tu.Pod("old", member)}, members(2), "a a", ""},
		"a failed gang frees all": {objects{tu.Gang("gang", 5)}, append(members(5), tu.Pod("big", tu.Requests("cpu=4"))), "- - - - - a", ""},
		"one member may fail":     {objects{tu.Gang("gang", 2)}, slices.Insert(members(2), 0, tu.Pod("huge", member, tu.Requests("cpu=9"))), "- a a", ""},
		"no group":                {nil, members(1), "-", "does not exist"},
		"another priority":        {objects{tu.Gang("gang", 1)}, members(1, tu.Priority(5)), "-", "priority"},
	} {
		t.Run(name, func(t *testing.T) {
			sim := tu.Simulator(t, append(test.objects, tu.Node("a"))...)
			before := sim.Snapshot().Clone()
			result, err := sim.Fit(t.Context(), test.pods)
			tu.Must(t, err)
			last := summary(result.Pods[len(result.Pods)-1])
			if got := nodesOfPods(result); got != test.want || !strings.Contains(last, test.reason) {
				t.Errorf("nodes = %q and the last pod has %q, want %q and %q", got, last, test.want, test.reason)
			}
			if !strings.Contains(test.want, "a") {
				wantUnchanged(t, before, sim)
			}
		})
	}
}

func TestGroupsThatAreNotSimulatedAreRefused(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.GenericWorkload, true)
	nested, constrained := tu.Gang("gang", 1), tu.Gang("gang", 1)
	nested.Spec.ParentCompositePodGroupName = new("parent")
	constrained.Spec.SchedulingConstraints = &schedulingv1beta1.PodGroupSchedulingConstraints{Topology: []schedulingv1beta1.TopologyConstraint{{Key: "rack"}}}
	for _, group := range []runtime.Object{nested, constrained} {
		if _, err := tu.Simulator(t, tu.Node("a"), group).Schedule(t.Context(), tu.Pod("p", tu.MemberOf("gang"))); !errors.Is(err, simulator.ErrUnsupported) {
			t.Errorf("error = %v, want %v", err, simulator.ErrUnsupported)
		}
	}
}
