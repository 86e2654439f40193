package framework_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestMisuseOfACycleIsReported(t *testing.T) {
	snap := tu.Snapshot(t, tu.Node("a"), tu.Node("cordoned", tu.Cordoned()), tu.Pod("running", tu.On("a")))
	f, err := framework.New(snap)
	tu.Must(t, err)
	begin := func(name string) *framework.Cycle {
		cycle, err := f.Begin(t.Context(), tu.Pod(name))
		tu.Must(t, err)
		return cycle
	}

	first, second := begin("p"), begin("p")
	_, err = first.Filter("a")
	wantError(t, err, framework.ErrStale)
	_, err = second.Filter("missing")
	wantError(t, err, snapshot.ErrNotFound)
	_, err = second.Score([]string{"cordoned"})
	wantErrorText(t, err, "not feasible")
	if binding, err := second.Bind(snap.Node("cordoned")); err != nil || binding.Rejected == nil {
		t.Errorf("Bind to a cordoned node = %+v, %v, want a rejection", binding, err)
	}
	tu.Must(t, snap.Add(tu.Node("b")))
	_, err = second.Find(framework.Search{})
	wantError(t, err, framework.ErrStale)
	_, err = begin("running").Bind(snap.Node("b"))
	wantError(t, err, framework.ErrBound)

	over, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = f.Begin(over, tu.Pod("p"))
	wantError(t, err, context.Canceled)

	tu.Must(t, f.Close())
	tu.Must(t, f.Close())
	_, err = f.Begin(t.Context(), tu.Pod("p"))
	wantError(t, err, framework.ErrClosed)
}

func TestFilterAllGoesOnAfterARejection(t *testing.T) {
	f := newFramework(t, cluster(tu.Node("a", tu.Taint("gpu", v1.TaintEffectNoSchedule))))
	cycle, err := f.Begin(t.Context(), tu.Pod("p", tu.NodeSelector("disk=ssd"), tu.Requests("cpu=5")))
	tu.Must(t, err)
	statuses, err := cycle.FilterAll("a")
	tu.Must(t, err)
	var got []string
	for _, status := range statuses {
		got = append(got, status.Plugin())
	}
	if want := []string{"TaintToleration", "NodeAffinity", "NodeResourcesFit"}; !slices.Equal(got, want) {
		t.Errorf("rejected by %v, want %v", got, want)
	}
}

func TestSearchSkipsFullNodesUntilTheyChange(t *testing.T) {
	var objects []runtime.Object
	for i := range 200 {
		objects = append(objects, tu.Node(fmt.Sprintf("n%03d", i), tu.Allocatable("pods=1")))
	}
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		place := func(name string) string {
			placement, err := sim.Schedule(t.Context(), tu.Pod(name), simulator.FirstFit(), simulator.InOrder())
			tu.Must(t, err)
			return placement.Node
		}
		for _, node := range objects {
			if name := node.(*v1.Node).Name; place(name) != name {
				t.Fatalf("node %s was passed over", name)
			}
		}
		for _, name := range []string{"n000", "n063", "n064", "n127", "n199"} {
			if got := place("extra"); got != "" {
				t.Fatalf("a pod went to %s in a full cluster", got)
			}
			tu.Must(t, sim.Snapshot().Remove(tu.Pod(name)))
			if got := place(name); got != name {
				t.Errorf("the pod went to %q, want the freed node %s", got, name)
			}
		}
	})
}

func TestMessageCountsTheNominatedNodeThatPreFilterLeftOut(t *testing.T) {
	pod := tu.Pod("p", tu.NominatedTo("b"), tu.Requests("cpu=5"))
	onlyA := tu.Allocate(tu.DeviceClaim("", "", 1), tu.Pod("", tu.On("a"))).Status.Allocation.NodeSelector
	pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: onlyA}}
	sim := tu.Simulator(t, tu.Node("a"), tu.Node("b", tu.Cordoned()), tu.Node("c"))
	want := "0/3 nodes are available: 1 Insufficient cpu, 1 node(s) didn't satisfy plugin(s) [NodeAffinity NodeUnschedulable], " +
		"1 node(s) were unschedulable. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling."
	if got := tu.WantUnschedulable(t, sim, pod, "NodeResourcesFit").Rejection.Message; got != want {
		t.Errorf("message = %q, want %q", got, want)
	}
}

func TestClaimTakesNoMoreThanItsLimitOfConsumers(t *testing.T) {
	claim := tu.Allocate(tu.DeviceClaim("gpu", "gpu", 1), tu.Pod("first", tu.On("a")), "gpu-0")
	for i := range resourcev1.ResourceClaimReservedForMaxSize - 2 {
		claim.Status.ReservedFor = append(claim.Status.ReservedFor, resourcev1.ResourceClaimConsumerReference{Resource: "pods", UID: types.UID(fmt.Sprint(i))})
	}
	sim := tu.Simulator(t, tu.Node("a"), tu.DeviceClass("gpu"), tu.Devices("a", 1), claim)
	tu.WantScheduled(t, sim, tu.Pod("last", tu.Claims("gpu")))
	tu.WantUnschedulable(t, sim, tu.Pod("excess", tu.Claims("gpu")), "DynamicResources")
}

func TestReasonsAreCountedByNode(t *testing.T) {
	sim := tu.Simulator(t, tu.Node("a", tu.Allocatable("cpu=1")), tu.Node("b", tu.Allocatable("memory=1Gi")), tu.Node("c", tu.Allocatable("memory=1Gi")))
	got := tu.WantUnschedulable(t, sim, tu.Pod("p", tu.Requests("cpu=2,memory=2Gi")), "NodeResourcesFit").Rejection.Reasons
	want := []framework.Reason{
		{Plugin: "NodeResourcesFit", Message: "Insufficient memory", Nodes: 2},
		{Plugin: "NodeResourcesFit", Message: "Insufficient cpu", Nodes: 1},
	}
	if !slices.Equal(got, want) {
		t.Errorf("reasons = %v, want %v", got, want)
	}
}
