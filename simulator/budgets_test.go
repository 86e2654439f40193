package simulator_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestBudgetsFollowHealth(t *testing.T) {
	type (
		spec   = policyv1.PodDisruptionBudgetSpec
		status = policyv1.PodDisruptionBudgetStatus
	)
	one, two := new(intstr.FromInt32(1)), new(intstr.FromInt32(2))
	lastUnready := func(nodes string) []runtime.Object {
		objects := running("web", nodes)
		objects[len(objects)-1].(*v1.Pod).Status.Conditions[0].Status = v1.ConditionFalse
		return objects
	}
	silent := running("web", "a b")
	for _, pod := range silent[1:] {
		pod.(*v1.Pod).Status.Conditions = nil
	}
	for name, test := range map[string]struct {
		pods   []runtime.Object
		spec   spec
		status status
		want   bool // that node a can go
	}{
		"replacing an unready pod allows one more": {
			lastUnready("a a"), spec{MinAvailable: one}, status{CurrentHealthy: 1, DesiredHealthy: 1, ExpectedPods: 2}, true,
		},
		"unless it only makes up a shortfall": {
			lastUnready("a a"), spec{MinAvailable: two, UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow)},
			status{CurrentHealthy: 1, DesiredHealthy: 2, ExpectedPods: 2}, false,
		},
		"no status, an unready pod here":      {pods: lastUnready("a a"), spec: spec{MinAvailable: one}, want: true},
		"no status, an unready pod elsewhere": {pods: lastUnready("a b"), spec: spec{MinAvailable: one}},
		"no status, no conditions":            {pods: silent, spec: spec{MinAvailable: one}, want: true},
		"no status, a pending replica": {
			pods: append(running("web", "a"), tu.Pod("late", tu.Labels("app=web"), tu.Requests("cpu=9"))), spec: spec{MaxUnavailable: one},
		},
	} {
		t.Run(name, func(t *testing.T) {
			budget := tu.Budget("web", "app=web", 0)
			test.spec.Selector = budget.Spec.Selector
			budget.Spec, budget.Status = test.spec, test.status
			sim := tu.Simulator(t, append(test.pods, budget, tu.Node("a"), tu.Node("b"), tu.Pod("anchor", tu.On("b")))...)
			drain, err := sim.Drain(t.Context(), []string{"a"}, simulator.DrainOptions{})
			tu.Must(t, err)
			plan, err := sim.Consolidate(t.Context(), simulator.ConsolidateOptions{})
			tu.Must(t, err)
			if removable := slices.Contains(plan.Removable, "a"); drain.Drainable() != test.want || removable != test.want {
				t.Errorf("drainable = %t, removable = %t, want %t; kept %v", drain.Drainable(), removable, test.want, plan.Kept)
			}
		})
	}
}
