package framework_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestBadConfigurationNamesItsCause(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"empty":           {"", "scheduler configuration"},
		"not YAML":        {"{", "scheduler configuration"},
		"another kind":    {"apiVersion: kubescheduler.config.k8s.io/v1\nkind: NodeAffinityArgs", "NodeAffinityArgs"},
		"old version":     {"apiVersion: kubescheduler.config.k8s.io/v1beta3\nkind: KubeSchedulerConfiguration", "v1beta3"},
		"misspelt field":  {configHeader + "profils: []", "profils"},
		"out of range":    {configHeader + "percentageOfNodesToScore: 101", "percentageOfNodesToScore"},
		"profile twice":   {configHeader + "profiles: [{schedulerName: a}, {schedulerName: a}]", "profiles[1].schedulerName"},
		"bad argument":    {configHeader + "profiles: [{pluginConfig: [{name: InterPodAffinity, args: {hardPodAffinityWeight: -1}}]}]", "hardPodAffinityWeight"},
		"unknown plugin":  {configHeader + "profiles: [{plugins: {filter: {enabled: [{name: Coscheduling}]}}}]", "Coscheduling"},
		"second profile":  {configHeader + "profiles: [{schedulerName: a}, {schedulerName: b, plugins: {score: {enabled: [{name: NodePorts}]}}}]", `profile "b"`},
		"has an extender": {configHeader + "extenders: [{urlPrefix: 'http://extender.invalid', filterVerb: filter}]", "extender.invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			config, err := framework.ParseConfig([]byte(test.text))
			if err == nil {
				_, err = framework.New(tu.Snapshot(t), framework.WithConfig(config))
			}
			wantErrorText(t, err, test.want)
		})
	}
}

func TestExtendersAreRefusedHoweverTheyArrive(t *testing.T) {
	config, err := framework.ParseConfig([]byte(configHeader + "extenders: [{urlPrefix: 'http://extender.invalid'}]"))
	wantError(t, err, framework.ErrExtenders)
	_, err = framework.New(tu.Snapshot(t), framework.WithConfig(config))
	wantError(t, err, framework.ErrExtenders)
}

func scheduler(name string) tu.PodOption { return func(pod *v1.Pod) { pod.Spec.SchedulerName = name } }

func TestSchedulerNamePicksTheProfile(t *testing.T) {
	objects := cluster(tu.Node("busy"), tu.Node("idle"), tu.Pod("load", tu.On("busy"), tu.Requests("cpu=2,memory=8Gi")))
	profiles := withConfig(t, `
profiles:
- schedulerName: default-scheduler
- schedulerName: packer
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
`)
	sim, small := tu.SimulatorOf(t, tu.Snapshot(t, objects...), profiles), tu.Requests("cpu=100m,memory=400Mi")
	for _, pod := range tu.Pods("web", 3, small) {
		tu.WantScheduled(t, sim, pod, "idle")
		tu.WantScheduled(t, sim, tu.Pod("packed-"+pod.Name, small, scheduler("packer")), "busy")
	}

	stranger := tu.Pod("stranger", small, scheduler("volcano"))
	placement, err := sim.Schedule(t.Context(), stranger)
	tu.Must(t, err)
	if want := `waiting for scheduler "volcano", which is not in the scheduler configuration`; placement.Fits() || placement.Rejection.Message != want {
		t.Errorf("placement = %+v, want %s", placement, want)
	}
	tu.WantScheduled(t, tu.SimulatorOf(t, sim.Snapshot(), profiles, framework.AnySchedulerName()), stranger, "idle")
}

func TestAnotherSchedulersNominationHoldsNoRoom(t *testing.T) {
	waiting := func(name string) *v1.Pod {
		return tu.Pod("waiting", tu.NominatedTo("a"), tu.Requests("cpu=4"), scheduler(name))
	}
	pod := tu.Pod("p", tu.Requests("cpu=1"))
	wantFeasible(t, tu.Simulator(t, tu.Node("a"), waiting(v1.DefaultSchedulerName)), pod)
	wantFeasible(t, tu.Simulator(t, tu.Node("a"), waiting("volcano")), pod, "a")
}

func TestBalancingADeviceBackedResourceIsAnError(t *testing.T) {
	sim := tu.SimulatorOf(t, tu.Snapshot(t, append(zones("a", "b"), append(extendedGPUs("a", 1), tu.Devices("b", 1))...)...), withConfig(t, `
profiles:
- pluginConfig:
  - {name: NodeResourcesBalancedAllocation, args: {resources: [{name: cpu, weight: 1}, {name: example.com/gpu, weight: 1}]}}
`))
	_, err := sim.Schedule(t.Context(), tu.Pod("p", tu.Requests("cpu=1,example.com/gpu=1")))
	wantErrorText(t, err, "NodeResourcesBalancedAllocation: kube-scheduler would crash")
}
