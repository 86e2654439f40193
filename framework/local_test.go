package framework_test

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

// Once many nodes in a row bar a pod, the next ones are filtered ahead of the search.
func TestNodesThatBarAPodAreFilteredConcurrently(t *testing.T) {
	snap := tu.Snapshot(t)
	for i := range 1000 {
		node := tu.Node(fmt.Sprint("node-", i), tu.Allocatable("cpu=2"))
		if i%5 == 0 {
			tu.Taint("spot", v1.TaintEffectNoSchedule)(node)
		} else if i%333 == 0 {
			tu.NodeLabels("pool=gpu")(node)
		}
		tu.Must(t, snap.Add(node))
	}
	sim := tu.SimulatorOf(t, snap)
	// Verdicts are shared from the second size on, and nothing has asked about these nodes before.
	_, err := sim.Check(t.Context(), pod(tu.NodeSelector("pool=gpu")), "node-0")
	tu.Must(t, err)
	var got []string
	for _, replica := range tu.Pods("train", 4, tu.NodeSelector("pool=gpu"), tu.Requests("cpu=2")) {
		placement, err := sim.Schedule(t.Context(), replica, simulator.FirstFit(), simulator.WithoutPreemption())
		if tu.Must(t, err); !placement.Fits() {
			placement.Node = placement.Rejection.Message
		}
		got = append(got, placement.Node)
	}
	want := []string{"node-333", "node-666", "node-999", "0/1000 nodes are available: 200 node(s) had untolerated taint(s), " +
		"3 Insufficient cpu, 797 node(s) didn't match Pod's node affinity/selector."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
