package testutils_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
	"github.com/kube-whatif/whatif/workload"
)

// recorder keeps failures instead of reporting them.
type recorder struct {
	*testing.T
	failures string
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func TestAssertionsFailAndSayWhy(t *testing.T) {
	sim := tu.Simulator(t, tu.Node("a"))
	huge := tu.Pod("huge", tu.Requests("cpu=64"))
	for i, test := range []struct {
		assert func(tu.T)
		want   string
	}{
		{func(t tu.T) { tu.WantFits(t, sim, huge, "a") }, "NodeResourcesFit: Insufficient cpu"},
		{func(t tu.T) { tu.WantRejected(t, sim, huge, "a", "NodePorts") }, "not because of NodePorts:\n\tNodeResourcesFit"},
		{func(t tu.T) { tu.WantRejected(t, sim, tu.Pod("p"), "a", "NodePorts") }, "pod p fits on node a"},
		{func(t tu.T) { tu.WantScheduled(t, sim, huge) }, "0/1 nodes are available: 1 Insufficient cpu"},
		{func(t tu.T) { tu.WantScheduled(t, sim, tu.Pod("p"), "b", "c") }, "went to node a, want b or c"},
		{func(t tu.T) { tu.WantUnschedulable(t, sim, huge, "NodePorts") }, "not because of NodePorts"},
		{func(t tu.T) { tu.WantUnschedulable(t, sim, tu.Pod("q"), "NodePorts") }, "went to node a"},
	} {
		r := &recorder{T: t}
		if test.assert(r); !strings.Contains(r.failures, test.want) {
			t.Errorf("assertion %d reported %q, want %q", i, r.failures, test.want)
		}
	}
}

func TestDiffIgnoresHistoryAndNothingElse(t *testing.T) {
	a, b := tu.Pod("a", tu.On("n"), tu.Requests("cpu=1")), tu.Pod("b", tu.On("n"))
	fleeting := tu.Pod("c", tu.On("n"), tu.Requests("example.com/gpu=1"))
	want, got := tu.Snapshot(t, tu.Node("n"), a, b), tu.Snapshot(t, b.DeepCopy(), fleeting, tu.Node("n"))
	tu.Must(t, got.Add(tu.Pod("a", tu.On("n"), tu.Requests("cpu=1000m"))))
	if diff := tu.Diff(want, got); !strings.Contains(diff, "Pod default/c") || cmp.Equal(want.Node("n"), got.Node("n"), tu.CmpOptions()) {
		t.Errorf("the diff misses pod c:\n%s", diff)
	}
	tu.Must(t, got.Remove(fleeting))
	if diff := tu.Diff(want, got) + cmp.Diff(want, got, tu.CmpOptions()) + cmp.Diff(want.Node("n"), got.Node("n"), tu.CmpOptions()) +
		cmp.Diff([]*v1.Pod{a, b}, []*v1.Pod{b, a}, tu.CmpOptions()); diff != "" {
		t.Errorf("equal things differ:\n%s", diff)
	}
}

func TestReplacementsInAGeneratedClusterTakeDevices(t *testing.T) {
	sim := tu.Simulator(t, tu.Cluster{Nodes: 3, PodsPerNode: 2, GPUsPerNode: 1, UsedGPUsPerNode: 1}.Objects()...)
	snap := sim.Snapshot()
	for _, old := range snapshot.List[*v1.Pod](snap) {
		made, err := workload.NewFactory(snap).Replace(old)
		tu.Must(t, err)
		tu.Must(t, snap.Remove(old))
		tu.Must(t, snap.Put(made.Objects...))
		tu.WantScheduled(t, sim, made.Pod)
		devices, err := snap.ResourceClaims().ListAllAllocatedDevices()
		tu.Must(t, err)
		if claims := snapshot.List[*resourcev1.ResourceClaim](snap); len(devices) != 3 || len(claims) != 3 {
			t.Fatalf("with %s replaced, %d claims hold %d devices, want 3 and 3", old.Name, len(claims), len(devices))
		}
	}
}

func TestGeneratedClusterIsAsDescribed(t *testing.T) {
	description := tu.Cluster{Seed: 1, Nodes: 200, PodsPerNode: 12, Use: 0.8, GPUsPerNode: 4, UsedGPUsPerNode: 2}
	objects := description.Objects()
	if !reflect.DeepEqual(objects, description.Objects()) {
		t.Error("the same description gave other objects")
	}
	sim := tu.Simulator(t, objects...)
	snap := sim.Snapshot()
	if problems, claims := snap.Problems(), snapshot.List[*resourcev1.ResourceClaim](snap); len(problems) > 0 || len(claims) != 400 {
		t.Errorf("there are %d claims and the problems %v, want 400 and none", len(claims), problems)
	}
	var use float64
	for _, node := range snap.Nodes() {
		share := float64(node.Requested.MilliCPU) / float64(node.Allocatable.MilliCPU)
		if use += share / 200; len(node.Pods) != 12 || share > 1 {
			t.Errorf("node %s has %d pods that use %.2f of it", node.Node().Name, len(node.Pods), share)
		}
	}
	if use < 0.72 || use > 0.88 {
		t.Errorf("use = %.2f, want about 0.8", use)
	}

	// A pod that obeys its constraints could be placed where it is. The last
	// replica of a spread app is in a zone that has no fewer than the others.
	apps, constrained := snapshot.List[*appsv1.ReplicaSet](snap), 0
	for _, app := range apps {
		if spec := app.Spec.Template.Spec; spec.Affinity == nil && spec.TopologySpreadConstraints == nil {
			continue
		}
		constrained++
		pod, _ := snapshot.Get[*v1.Pod](snap, app.Namespace, fmt.Sprint(app.Name, "-", *app.Spec.Replicas-1))
		again := pod.DeepCopy()
		again.Spec.NodeName = ""
		fork := snap.Fork()
		tu.Must(t, snap.Forget(pod))
		tu.WantFits(t, sim, again, pod.Spec.NodeName)
		tu.Must(t, fork.Revert())
	}
	if share := float64(constrained) / float64(len(apps)); share < 0.14 || share > 0.18 {
		t.Errorf("%d of %d apps have constraints, want a tenth and a twentieth", constrained, len(apps))
	}
}
