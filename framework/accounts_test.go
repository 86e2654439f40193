package framework_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

// With few sizes of nodes and pods, many nodes have the same totals, or all but
// one of them, and yet differ in taints and labels. They fill several pages.
func TestNodesWithEqualTotalsAreJudgedAsInPlainMode(t *testing.T) {
	for seed := range uint64(3) {
		r := rand.New(rand.NewPCG(seed, 3))
		one := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		snap := tu.Snapshot(t)
		for i := range 140 {
			size := one("cpu=2", "cpu=3") + one(",memory=2Gi", ",memory=3Gi") + one(",pods=2", ",pods=4") +
				one("", ",example.com/a=1", ",example.com/b=1") + one(",ephemeral-storage=1Gi", ",ephemeral-storage=2Gi")
			node := tu.Node(fmt.Sprint("node-", i), tu.Allocatable(size), tu.Zone(one("a", "b")))
			if effect := one("", "", "", "NoSchedule", "PreferNoSchedule"); effect != "" {
				node.Spec.Taints = []v1.Taint{{Key: "spot", Effect: v1.TaintEffect(effect)}}
			}
			tu.Must(t, snap.Add(node))
		}
		plain := tu.SimulatorOf(t, snap.Clone(), framework.Plain())
		fast := tu.SimulatorOf(t, snap)
		for i := range 500 {
			// A pod that asks for no CPU is scored as if it asked for some.
			pod := tu.Pod(fmt.Sprint("pod-", i), tu.Requests(one("cpu=1,", "cpu=0,", "")+one("memory=1Gi", "memory=0", "ephemeral-storage=1Gi", "example.com/a=1")))
			if r.IntN(4) == 0 {
				tu.NodeSelector(zone + "=a")(pod)
			}
			var got [2]simulator.Placement
			for n, sim := range [...]*simulator.Simulator{fast, plain} {
				var err error
				got[n], err = sim.Schedule(t.Context(), pod, simulator.WithoutPreemption())
				tu.Must(t, err)
			}
			if got[0].Node != got[1].Node || !got[0].Fits() && got[0].Rejection.Message != got[1].Rejection.Message {
				t.Fatalf("seed %d, %s: on %q (%v), but in plain mode on %q (%v)", seed, pod.Name, got[0].Node, got[0].Rejection, got[1].Node, got[1].Rejection)
			}
		}
	}
}
