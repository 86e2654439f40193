package e2e

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
	"github.com/kube-whatif/whatif/workload"
)

// An outcome counts pods by app and fate, as in "web on a" or "web: 0/3 nodes are
// available: ...". Names will not do, since controllers choose them at random. So
// does the scheduler between equal nodes: no test may depend on a tie.
type outcome map[string]int

func appOf(pod *v1.Pod) string { return cmp.Or(pod.Labels["app"], pod.Name) }

func (o outcome) runs(pod *v1.Pod, node string) { o[appOf(pod)+" on "+node]++ }

// waits drops the end of the scheduler's message, which tells what it tried next.
func (o outcome) waits(pod *v1.Pod, message string) {
	message, _, _ = strings.Cut(message, ". ")
	message, _, _ = strings.Cut(message, ", pod group preemption: ")
	o[appOf(pod)+": "+strings.TrimSuffix(message, ".")]++
}

// predicted returns the outcome of the pods on a snapshot's nodes, and of those left out.
func predicted(snap *snapshot.Snapshot, unplaced []simulator.Placement) outcome {
	o := outcome{}
	for _, pod := range snapshot.List[*v1.Pod](snap) {
		if pod.Spec.NodeName != "" {
			o.runs(pod, pod.Spec.NodeName)
		}
	}
	for _, placement := range unplaced {
		o.waits(placement.Pod, placement.Rejection.Message)
	}
	return o
}

func (c *cluster) outcome() outcome {
	o := outcome{}
	for _, pod := range c.pods() {
		switch _, scheduled := podutil.GetPodCondition(&pod.Status, v1.PodScheduled); {
		case pod.DeletionTimestamp != nil:
			o.waits(pod, "terminating")
		case pod.Status.Phase == v1.PodRunning:
			o.runs(pod, pod.Spec.NodeName)
		case scheduled != nil && scheduled.Status == v1.ConditionFalse:
			o.waits(pod, scheduled.Message)
		default:
			o.waits(pod, "not yet scheduled or started")
		}
	}
	return o
}

// reaches ends the test unless the real cluster settles on an outcome.
func (c *cluster) reaches(want outcome) {
	c.t.Helper()
	c.eventually(func(context.Context) error { return differ(want, c.outcome()) })
	c.t.Log(want)
}

func differ[T any](predicted, actual T, options ...gocmp.Option) error {
	if diff := gocmp.Diff(predicted, actual, options...); diff != "" {
		return fmt.Errorf("the cluster differs (-predicted +actual):\n%s", diff)
	}
	return nil
}

// A prediction is what the library expects of applying some objects.
type prediction struct {
	snap    *snapshot.Snapshot // afterwards
	applied *workload.Result
	*simulator.FitResult
}

// predict also checks that a capture of the cluster gives the same answer.
func (c *cluster) predict(sim *simulator.Simulator, objects ...runtime.Object) prediction {
	c.t.Helper()
	path := filepath.Join(c.t.TempDir(), "capture.json")
	tu.Must(c.t, manifest.WriteCapture(c.t.Context(), path, sim.Snapshot().Objects()))
	capture, err := manifest.ReadCluster(c.t.Context(), []string{path})
	tu.Must(c.t, err)

	live, captured := c.simulate(sim, objects), c.simulate(tu.Simulator(c.t, capture.Objects...), objects)
	if diff := gocmp.Diff(live.outcome(), captured.outcome()); diff != "" || len(live.Pods) != len(captured.Pods) {
		c.t.Fatalf("the cluster has %d pods to place and its capture %d (-live +capture):\n%s", len(live.Pods), len(captured.Pods), diff)
	}
	return live
}

func (c *cluster) simulate(sim *simulator.Simulator, objects []runtime.Object) prediction {
	c.t.Helper()
	snap := sim.Snapshot()
	applied, err := workload.Apply(c.t.Context(), snap, objects...)
	tu.Must(c.t, err)
	result, err := sim.Fit(c.t.Context(), slices.Concat(applied.DaemonPods, snap.Pending(), applied.Pods))
	tu.Must(c.t, err)
	return prediction{snap, applied, result}
}

func (p prediction) outcome() outcome { return predicted(p.snap, p.Unplaced()) }

// fit predicts what applying objects does, applies them, and ends the test unless
// every pod in the cluster then runs where predicted, or waits for the predicted reason.
func (c *cluster) fit(objects ...runtime.Object) prediction {
	c.t.Helper()
	p := c.predict(c.read(), objects...)
	c.apply(objects...)
	c.reaches(p.outcome())
	return p
}

// want pins a prediction down, so that a test cannot drift from what it is there to show.
func (c *cluster) want(p prediction, placed, unplaced int) {
	c.t.Helper()
	if left := len(p.Unplaced()); len(p.Pods)-left != placed || left != unplaced {
		c.t.Fatalf("want %d placed and %d unplaced, got %v", placed, unplaced, p.outcome())
	}
}
