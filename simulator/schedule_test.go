package simulator_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// summary is a placement in a few words: "a evicting x y", or its message.
func summary(p simulator.Placement) string {
	if !p.Fits() {
		return p.Rejection.Message
	}
	words := []string{p.Node}
	for i, victim := range p.Victims {
		if i == 0 {
			words = append(words, "evicting")
		}
		words = append(words, victim.Name)
	}
	return strings.Join(words, " ")
}

func wantUnchanged(t *testing.T, before *snapshot.Snapshot, sim *simulator.Simulator) {
	t.Helper()
	if diff := tu.Diff(before, sim.Snapshot()); diff != "" {
		t.Errorf("the snapshot has changed:\n%s", diff)
	}
}

func TestSchedule(t *testing.T) {
	type (
		objects = []runtime.Object
		options = []simulator.PlaceOption
	)
	a, b := tu.Node("a"), tu.Node("b")
	half, whole := tu.Requests("cpu=2"), tu.Requests("cpu=4")
	urgent := tu.Pod("urgent", half, tu.Priority(100))
	startedLater := func(pod *v1.Pod) { pod.Status.StartTime = &metav1.Time{Time: pod.Status.StartTime.Add(time.Hour)} }
	claimOnA := tu.Allocate(tu.DeviceClaim("gpu", "gpu", 1), tu.Pod("p", tu.On("a")), "gpu-0")
	gpus := objects{tu.DeviceClass("gpu"), tu.Devices("a", 1), tu.Devices("b", 1), claimOnA}
	const full = "0/1 nodes are available: 1 Insufficient cpu."

	for name, test := range map[string]struct {
		objects objects
		pod     *v1.Pod
		options options
		want    string
	}{
		"best score":   {objects{a, b, tu.Pod("x", tu.On("a"), half)}, urgent, nil, "b"},
		"ties by name": {objects{b, a}, urgent, nil, "a"},
		"first fit":    {objects{a, b, tu.Pod("x", tu.On("a"), half)}, urgent, options{simulator.FirstFit()}, "a"},
		"some nodes":   {objects{a, b}, urgent, options{simulator.OnNodes(func(n *v1.Node) bool { return n == b })}, "b"},
		"no nodes":     {nil, urgent, nil, "no nodes available to schedule pods"},
		"gated": {
			objects{a}, tu.Pod("p", func(p *v1.Pod) { p.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "quota"}} }), nil,
			"waiting for scheduling gates: [quota]",
		},

		"own node skips the scheduler":   {objects{tu.Node("a", tu.Cordoned())}, tu.Pod("p", tu.On("a")), nil, "a"},
		"own node is full":               {objects{a, tu.Pod("x", tu.On("a"), whole)}, tu.Pod("p", tu.On("a"), half), nil, "Insufficient cpu"},
		"own node is missing":            {objects{a}, tu.Pod("p", tu.On("b")), nil, "there is no node b"},
		"nominated node beats the score": {objects{a, b, tu.Pod("x", tu.On("b"), half)}, tu.Pod("p", half, tu.NominatedTo("b")), nil, "b"},
		"makes way for a nominee":        {objects{a, b, tu.Pod("x", tu.NominatedTo("a"), whole, tu.Priority(100))}, urgent, nil, "b"},
		"but not for a lesser one":       {objects{a, b, tu.Pod("x", tu.NominatedTo("a"), whole, tu.Priority(99))}, urgent, nil, "a"},

		"evicts the least": {
			objects{a, tu.Pod("low", tu.On("a"), half, tu.Priority(1)), tu.Pod("high", tu.On("a"), half, tu.Priority(2))}, urgent, nil, "a evicting low",
		},
		"evicts the youngest": {
			objects{a, b, tu.Pod("x", tu.On("a"), whole), tu.Pod("y", tu.On("b"), whole, startedLater)}, urgent, nil, "b evicting y",
		},
		"equal victims go by name": {
			objects{b, a, tu.Pod("z", tu.On("a"), half), tu.Pod("y", tu.On("a"), half), tu.Pod("x", tu.On("b"), whole)}, urgent, nil, "a evicting z",
		},
		"spares a budget": {
			objects{a, b, tu.Pod("x", tu.On("a"), whole, tu.Labels("app=db")), tu.Pod("y", tu.On("b"), whole, tu.Priority(9)), tu.Budget("db", "app=db", 0)},
			urgent, nil, "b evicting y",
		},
		"evicts for anti-affinity": {
			objects{a, tu.Pod("x", tu.On("a"), tu.Labels("app=db"))}, tu.Pod("p", tu.Priority(1), tu.AntiAffinity(v1.LabelHostname, "app=db")), nil, "a evicting x",
		},
		"no lesser pod": {
			objects{a, tu.Pod("x", tu.On("a"), whole, tu.Priority(100))}, urgent, nil,
			full + " preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.",
		},
		"never preempts": {
			objects{a, tu.Pod("x", tu.On("a"), whole)}, tu.Pod("p", half, tu.Priority(1), func(p *v1.Pod) { p.Spec.PreemptionPolicy = new(v1.PreemptNever) }), nil,
			full + " preemption: not eligible due to preemptionPolicy=Never.",
		},
		"told not to preempt": {objects{a, tu.Pod("x", tu.On("a"), whole)}, urgent, options{simulator.WithoutPreemption()}, full},

		"frees its claim to move": {slices.Concat(gpus, objects{tu.Node("a", tu.Cordoned()), b}), tu.Pod("p", tu.Claims("gpu")), nil, "b"},
		"keeps a claim that ruled out no node": {
			slices.Concat(gpus, objects{tu.Node("a", tu.Cordoned()), b, tu.Pod("x", tu.On("b"), whole)}),
			tu.Pod("p", tu.Claims("gpu"), half, tu.Priority(1)), nil,
			"0/2 nodes are available: 1 Insufficient cpu, 1 node(s) were unschedulable. preemption: 0/2 nodes are available: " +
				"1 Preemption is not helpful for scheduling, 1 resourceclaim not available on the node.",
		},
		"frees its claim and preempts": {
			slices.Concat(gpus, objects{tu.Node("a", tu.Cordoned()), b, tu.Node("c"), tu.Pod("x", tu.On("b"), whole)}),
			tu.Pod("p", tu.Claims("gpu"), half, tu.Priority(1)), nil, "b evicting x",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim := tu.Simulator(t, test.objects...)
			before := sim.Snapshot().Clone()
			placement, err := sim.Schedule(t.Context(), test.pod, test.options...)
			tu.Must(t, err)
			if got := summary(placement); got != test.want || placement.Pod != test.pod {
				t.Fatalf("got %q, want %q", got, test.want)
			}
			if !placement.Fits() {
				wantUnchanged(t, before, sim)
				return
			}
			if stored, _ := snapshot.Get[*v1.Pod](sim.Snapshot(), "default", test.pod.Name); stored.Spec.NodeName != placement.Node {
				t.Errorf("the snapshot has the pod on %q", stored.Spec.NodeName)
			}
			for _, victim := range placement.Victims {
				if _, there := snapshot.Get[*v1.Pod](sim.Snapshot(), "default", victim.Name); there {
					t.Errorf("the victim %s is still there", victim.Name)
				}
			}
		})
	}
}

func TestPreemptionFollowsPrioritiesAndBudgets(t *testing.T) {
	whole := tu.Requests("cpu=4")
	sim := tu.Simulator(t, tu.Node("a"), tu.Node("b"),
		tu.Pod("x", tu.On("a"), whole, tu.Priority(1), tu.Labels("app=x")), tu.Pod("y", tu.On("b"), whole, tu.Priority(5)))
	want := func(priority int32, want string) {
		t.Helper()
		for range 3 {
			fork := sim.Snapshot().Fork()
			placement, err := sim.Schedule(t.Context(), tu.Pod("p", whole, tu.Priority(priority)))
			tu.Must(t, err)
			if got := summary(placement); got != want {
				t.Errorf("at priority %d: got %q, want %q", priority, got, want)
			}
			tu.Must(t, fork.Revert())
		}
	}
	want(10, "a evicting x")
	tu.Must(t, sim.Snapshot().Add(tu.Budget("x", "app=x", 0)))
	want(10, "b evicting y")
	want(3, "a evicting x")
}

func TestPreemptorTakesTheNominationsOfLesserPods(t *testing.T) {
	sim := tu.Simulator(t, tu.Node("a"), tu.Pod("x", tu.On("a"), tu.Requests("cpu=4")),
		tu.Pod("lesser", tu.NominatedTo("a"), tu.Priority(1)), tu.Pod("greater", tu.NominatedTo("a"), tu.Priority(3)))
	tu.WantScheduled(t, sim, tu.Pod("p", tu.Requests("cpu=1"), tu.Priority(2)), "a")
	if left := sim.Snapshot().Nominated("a"); len(left) != 1 || left[0].Name != "greater" {
		t.Errorf("%d pods are still nominated, want the greater one", len(left))
	}
}

func TestBindingConditionsMakeAPlacementConditional(t *testing.T) {
	slow := func(d *resourcev1.Device) {
		d.BindingConditions, d.BindingFailureConditions = []string{"attached"}, []string{"failed"}
	}
	sim := tu.Simulator(t, tu.Node("a"), tu.DeviceClass("gpu"), tu.Devices("a", 1, slow), tu.DeviceClaim("gpu", "gpu", 1))
	if !tu.WantScheduled(t, sim, tu.Pod("p", tu.Claims("gpu"))).AwaitsDevices || tu.WantScheduled(t, sim, tu.Pod("plain")).AwaitsDevices {
		t.Error("AwaitsDevices does not follow the device's binding conditions")
	}
}
