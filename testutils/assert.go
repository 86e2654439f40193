package testutils

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
)

// T is the part of *testing.T and *testing.B that this package uses.
type T interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Must ends the test if err is not nil.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Snapshot returns a snapshot of objects.
func Snapshot(t T, objects ...runtime.Object) *snapshot.Snapshot {
	t.Helper()
	snap, err := snapshot.New(objects...)
	Must(t, err)
	return snap
}

// Simulator returns a simulator of objects with the default profile. It is
// closed when the test ends.
func Simulator(t T, objects ...runtime.Object) *simulator.Simulator {
	t.Helper()
	return SimulatorOf(t, Snapshot(t, objects...))
}

// SimulatorOf returns a simulator of snap. It is closed when the test ends.
func SimulatorOf(t T, snap *snapshot.Snapshot, options ...simulator.Option) *simulator.Simulator {
	t.Helper()
	sim, err := simulator.New(snap, options...)
	Must(t, err)
	t.Cleanup(func() { Must(t, sim.Close()) })
	return sim
}

// WantFits fails the test, and says why, unless the pod fits on the node. It
// places nothing.
func WantFits(t T, sim *simulator.Simulator, pod *v1.Pod, node string) {
	t.Helper()
	placement, err := sim.Check(t.Context(), pod, node)
	Must(t, err)
	if !placement.Fits() {
		t.Errorf("pod %s does not fit on node %s:%s", pod.Name, node, why(placement))
	}
}

// WantRejected fails the test unless this plugin is the first to keep the pod
// off the node.
func WantRejected(t T, sim *simulator.Simulator, pod *v1.Pod, node, plugin string) {
	t.Helper()
	placement, err := sim.Check(t.Context(), pod, node)
	Must(t, err)
	switch {
	case placement.Fits():
		t.Errorf("pod %s fits on node %s, want it rejected by %s", pod.Name, node, plugin)
	case !blames(placement, plugin):
		t.Errorf("pod %s does not fit on node %s, but not because of %s:%s", pod.Name, node, plugin, why(placement))
	}
}

// WantScheduled schedules the pod, and fails the test unless it lands on one of
// the nodes or, if none is given, anywhere.
func WantScheduled(t T, sim *simulator.Simulator, pod *v1.Pod, nodes ...string) simulator.Placement {
	t.Helper()
	placement, err := sim.Schedule(t.Context(), pod)
	Must(t, err)
	switch {
	case !placement.Fits():
		t.Errorf("pod %s was not scheduled: %s%s", pod.Name, placement.Rejection.Message, why(placement))
	case len(nodes) > 0 && !slices.Contains(nodes, placement.Node):
		t.Errorf("pod %s went to node %s, want %s", pod.Name, placement.Node, strings.Join(nodes, " or "))
	}
	return placement
}

// WantUnschedulable schedules the pod, and fails the test unless it finds no
// node and this plugin is among the reasons.
func WantUnschedulable(t T, sim *simulator.Simulator, pod *v1.Pod, plugin string) simulator.Placement {
	t.Helper()
	placement, err := sim.Schedule(t.Context(), pod)
	Must(t, err)
	switch {
	case placement.Fits():
		t.Errorf("pod %s went to node %s, want it rejected by %s", pod.Name, placement.Node, plugin)
	case !blames(placement, plugin):
		t.Errorf("pod %s was not scheduled, but not because of %s:%s", pod.Name, plugin, why(placement))
	}
	return placement
}

func blames(placement simulator.Placement, plugin string) bool {
	return slices.ContainsFunc(placement.Rejection.Reasons, func(r simulator.Reason) bool { return r.Plugin == plugin })
}

func why(placement simulator.Placement) string {
	var text strings.Builder
	for _, reason := range placement.Rejection.Reasons {
		fmt.Fprintf(&text, "\n\t%s: %s (nodes: %d)", reason.Plugin, reason.Message, reason.Nodes)
	}
	return text.String()
}
