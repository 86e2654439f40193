package testutils_test

import (
	"context"
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

// printer stands in for the *testing.T that an example does not have. It prints
// failures.
type printer struct{ cleanups []func() }

func (*printer) Helper()                           {}
func (*printer) Context() context.Context          { return context.Background() }
func (p *printer) Cleanup(f func())                { p.cleanups = append(p.cleanups, f) }
func (*printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (*printer) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (p *printer) end() {
	for _, cleanup := range p.cleanups {
		cleanup()
	}
}

var _ tu.T = testing.TB(nil)

func Example() {
	t := &printer{}
	defer t.end()

	sim := tu.Simulator(t, tu.Node("gpu", tu.Taint("gpu", v1.TaintEffectNoSchedule)))
	tu.WantRejected(t, sim, tu.Pod("web"), "gpu", "TaintToleration")
	tu.WantFits(t, sim, tu.Pod("train", tu.Tolerates("gpu")), "gpu")

	// This one fails, and says why.
	tu.WantFits(t, sim, tu.Pod("huge", tu.Tolerates("gpu"), tu.Requests("cpu=64")), "gpu")
	// Output:
	// pod huge does not fit on node gpu:
	// 	NodeResourcesFit: Insufficient cpu (nodes: 1)
}

// sameTenant is an out-of-tree plugin that keeps tenants off each other's nodes.
type sameTenant struct{}

func (sameTenant) Name() string { return "SameTenant" }

func (sameTenant) Filter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	for _, other := range node.GetPods() {
		if tenant := other.GetPod().Labels["tenant"]; tenant != pod.Labels["tenant"] {
			return fwk.NewStatus(fwk.Unschedulable, "node(s) belong to tenant "+tenant)
		}
	}
	return nil
}

func Example_outOfTreePlugin() {
	t := &printer{}
	defer t.end()

	snap := tu.Snapshot(t, tu.Node("a"), tu.Node("b"), tu.Pod("db", tu.Labels("tenant=red"), tu.On("a")))
	sim := tu.SimulatorOf(t, snap, simulator.WithPlugin("SameTenant",
		func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return sameTenant{}, nil }))

	tu.WantScheduled(t, sim, tu.Pod("web", tu.Labels("tenant=blue")), "b")
	placement := tu.WantUnschedulable(t, sim, tu.Pod("api", tu.Labels("tenant=green")), "SameTenant")
	for _, reason := range placement.Rejection.Reasons {
		fmt.Println(reason.Nodes, reason.Message)
	}
	// Output:
	// 1 node(s) belong to tenant blue
	// 1 node(s) belong to tenant red
}
