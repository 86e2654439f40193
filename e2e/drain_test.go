package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestDrain(t *testing.T) {
	t.Parallel()
	c := start(t, controlplane.Options{})
	const violates = "would violate the pod's disruption budget"
	oneCPU := tu.Requests("cpu=1")

	c.run("a budget slows it down", func(c *cluster) {
		c.fit(tu.Node("old"), daemonSet("agent", oneCPU), tu.ReplicaSet("web", 3, oneCPU))
		c.fit(tu.Node("a", tu.Allocatable("cpu=2")), tu.Node("b", tu.Allocatable("cpu=3")))
		c.protect(minAvailable("app=web", 2))
		c.drains(simulator.DrainOptions{})
	})

	c.run("a budget stops it", func(c *cluster) {
		c.fit(tu.Node("old"), tu.ReplicaSet("web", 2))
		c.fit(tu.Node("a"))
		c.protect(minAvailable("app=web", 2))
		c.sticks(violates, outcome{"web on old": 2})
	})

	c.run("a budget stops it once the room runs out", func(c *cluster) {
		c.fit(tu.Node("old"), tu.ReplicaSet("web", 3, oneCPU))
		c.fit(tu.Node("a", tu.Allocatable("cpu=1")))
		c.protect(oneAtATime("app=web"))
		c.sticks(violates, outcome{"web on a": 1, "web on old": 1, "web: 0/2 nodes are available: 1 Insufficient cpu, 1 node(s) were unschedulable": 1})
	})

	c.run("a budget that its controller cannot work out", func(c *cluster) {
		c.fit(tu.Node("old"), job("batch", 2)) // a Job has no scale to subtract from
		c.fit(tu.Node("a"))
		c.protect(oneAtATime("app=batch"))
		c.sticks(violates, outcome{"batch on old": 2})
	})

	c.run("two budgets", func(c *cluster) {
		c.fit(tu.Node("old"), tu.ReplicaSet("web", 1))
		c.fit(tu.Node("a"))
		c.protect(oneAtATime("app=web"), oneAtATime("app"))
		c.sticks("more than one PodDisruptionBudget", outcome{"web on old": 1})
	})

	c.run("unready pods", func(c *cluster) {
		c.fit(tu.Node("old"), tu.ReplicaSet("web", 2, tu.Image(crashing)))
		c.fit(tu.Node("a"))
		budget := minAvailable("app=web", 1)
		c.protect(budget)
		c.sticks(violates, outcome{"web on old": 2})

		budget.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
		c.protect(budget)
		c.drains(simulator.DrainOptions{})
	})

	c.run("a bare pod", func(c *cluster) {
		c.fit(tu.Node("old"), tu.Node("a"), tu.Pod("bare", on("old")))
		c.sticks("declare no controller", outcome{"bare on old": 1})
		c.drains(simulator.DrainOptions{Force: true})
	})

	c.run("an emptyDir", func(c *cluster) {
		c.fit(tu.Node("old"), tu.ReplicaSet("web", 1, func(pod *v1.Pod) {
			pod.Spec.Volumes = []v1.Volume{{Name: "scratch", VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}}}
		}))
		c.fit(tu.Node("a"))
		c.sticks("local storage", outcome{"web on old": 1})
		c.drains(simulator.DrainOptions{DeleteEmptyDirData: true})
	})

	c.run("a volume and a device", func(c *cluster) {
		db := statefulSet("db", 1)
		db.Spec.VolumeClaimTemplates = []v1.PersistentVolumeClaim{*tu.VolumeClaim("data", "zonal", "1Gi")}
		c.fit(
			tu.Node("old", tu.Zone("east")), tu.Devices("old", 1), tu.DeviceClass("gpu"), gpuTemplate(),
			tu.StaticStorageClass("zonal"), tu.Volume("disk", "zonal", "1Gi", tu.NodesWith(v1.LabelTopologyZone, "east")),
			db, tu.ReplicaSet("train", 1, ownGPU),
		)
		c.fit(tu.Node("a", tu.Zone("east")), tu.Node("b", tu.Zone("west")), tu.Devices("b", 1))
		c.drains(simulator.DrainOptions{})
	})

	c.run("a shared claim moves only once all its pods have gone", func(c *cluster) {
		c.fit(tu.Node("old"), tu.Devices("old", 1), tu.DeviceClass("gpu"), tu.DeviceClaim("one", "gpu", 1), tu.ReplicaSet("train", 2, tu.Claims("one")))
		c.fit(tu.Node("a"), tu.Devices("a", 1))
		c.protect(oneAtATime("app=train"))
		c.sticks(violates, outcome{"train on old": 1, "train: 0/2 nodes are available: 1 node(s) were unschedulable, 1 resourceclaim not available on the node": 1})
	})

	c.run("an ephemeral volume is not used twice", func(c *cluster) {
		c.fit(tu.Node("old"), tu.StaticStorageClass("local"), tu.Volume("disk", "local", "1Gi", nil), tu.ReplicaSet("web", 1, func(pod *v1.Pod) {
			template := &v1.PersistentVolumeClaimTemplate{Spec: tu.VolumeClaim("", "local", "1Gi").Spec}
			pod.Spec.Volumes = []v1.Volume{{Name: "scratch", VolumeSource: v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{VolumeClaimTemplate: template}}}}
		}))
		c.fit(tu.Node("a"))
		c.sticks("", outcome{"web: 0/2 nodes are available: 1 node(s) didn't find available persistent volumes to bind, 1 node(s) were unschedulable": 1})
	})

	c.run("a cordoned zone still counts for spreading", func(c *cluster) {
		c.fit(tu.Node("old", tu.Zone("east")), tu.Node("a", tu.Zone("west")), tu.ReplicaSet("web", 2, tu.Spread(v1.LabelTopologyZone, 1, "app=web")))
		c.sticks("", outcome{"web: 0/2 nodes are available: 1 node(s) didn't match pod topology spread constraints, 1 node(s) were unschedulable": 1})
	})

	c.run("a pod below a partition", func(c *cluster) {
		c.fit(tu.Node("old"), statefulSet("db", 1, oneCPU))
		canary := statefulSet("db", 1, tu.Requests("cpu=3"))
		canary.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))}
		c.apply(canary)
		c.fit(tu.Node("a", tu.Allocatable("cpu=1")))
		c.drains(simulator.DrainOptions{})
	})

	c.run("consolidation", func(c *cluster) {
		c.fit(tu.Node("a"), tu.Node("b"), tu.Node("c"), tu.Node("d"), tu.ReplicaSet("web", 4, tu.Requests("cpu=2")))
		c.protect(oneAtATime("app=web"))
		sim := c.read()
		plan, err := sim.Consolidate(c.t.Context(), simulator.ConsolidateOptions{})
		tu.Must(c.t, err)
		if len(plan.Removable) != 2 {
			c.t.Fatalf("removable: %v, want two nodes", plan.Removable)
		}
		tu.Must(c.t, sim.Snapshot().Apply(plan.Changes))
		c.remove(simulator.DrainOptions{}, plan.Removable...)
		c.reaches(predicted(sim.Snapshot(), nil))
	})
}

// protect applies budgets, and waits for their controller's verdict.
func (c *cluster) protect(specs ...policyv1.PodDisruptionBudgetSpec) {
	c.t.Helper()
	for i, spec := range specs {
		c.send(&policyv1.PodDisruptionBudget{ObjectMeta: named(fmt.Sprint("budget-", i)), Spec: spec})
	}
	c.eventually(func(ctx context.Context) error {
		budgets, err := c.client.PolicyV1().PodDisruptionBudgets("").List(ctx, metav1.ListOptions{})
		tu.Must(c.t, err)
		for i := range budgets.Items {
			budget := &budgets.Items[i]
			conditions := budget.Status.Conditions
			if len(conditions) == 0 || conditions[0].Reason != policyv1.SyncFailedReason && budget.Status.ObservedGeneration < budget.Generation {
				return fmt.Errorf("%s has no status", budget.Name)
			}
		}
		return nil
	})
}

// drains checks that the node "old" can be drained, and that its pods land as planned.
func (c *cluster) drains(options simulator.DrainOptions) {
	c.t.Helper()
	sim := c.read()
	plan, err := sim.Drain(c.t.Context(), []string{"old"}, options)
	tu.Must(c.t, err)
	for _, move := range plan.Blocked() {
		c.t.Fatalf("%s blocks the drain: %s", move.Pod.Name, move.Blocked.Message)
	}
	tu.Must(c.t, sim.Snapshot().Apply(plan.Changes))
	c.remove(options, "old")
	c.reaches(predicted(sim.Snapshot(), nil))
}

// sticks checks that the drain of the node "old" is predicted to fail, and that
// kubectl gets its pods as far as an outcome, with a complaint if one is given.
func (c *cluster) sticks(complaint string, stuck outcome) {
	c.t.Helper()
	plan, err := c.read().Drain(c.t.Context(), []string{"old"}, simulator.DrainOptions{})
	tu.Must(c.t, err)
	expected := outcome{}
	for _, move := range plan.Pods {
		switch {
		case move.Blocked == nil:
			expected.runs(move.Pod, move.Node)
		case len(move.Blocked.Reasons) > 0: // evicted, and the scheduler has no node for it
			expected.waits(move.Pod, move.Blocked.Message)
		default:
			expected.runs(move.Pod, "old")
		}
	}
	tu.Must(c.t, differ(expected, stuck))
	for _, pod := range c.pods() {
		if pod.Spec.NodeName != "old" {
			expected.runs(pod, pod.Spec.NodeName)
		}
	}

	var stderr transcript
	var kubectl sync.WaitGroup
	defer kubectl.Wait()
	ctx, interrupt := context.WithCancel(c.t.Context())
	defer interrupt()
	helper := c.cordon(ctx, simulator.DrainOptions{}, &stderr, "old")
	kubectl.Go(func() { _, _ = fmt.Fprintln(&stderr, drain.RunNodeDrain(helper, "old")) })
	c.eventually(func(context.Context) error {
		if said := stderr.String(); !strings.Contains(said, complaint) {
			return fmt.Errorf("kubectl said %q, want %q", said, complaint)
		}
		return differ(expected, c.outcome())
	})
}

// remove drains nodes with kubectl's own code, and deletes them.
func (c *cluster) remove(options simulator.DrainOptions, nodes ...string) {
	c.t.Helper()
	ctx := c.t.Context()
	helper := c.cordon(ctx, options, io.Discard, nodes...)
	for _, node := range nodes {
		tu.Must(c.t, drain.RunNodeDrain(helper, node))
		tu.Must(c.t, c.client.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
		// The garbage collector would wait most of a minute before it took the DaemonSet pods.
		left := metav1.ListOptions{FieldSelector: "spec.nodeName=" + node}
		c.eventually(func(ctx context.Context) error {
			return c.client.CoreV1().Pods(metav1.NamespaceDefault).DeleteCollection(ctx, metav1.DeleteOptions{}, left)
		})
	}
}

// cordon is the first step of kubectl drain. It returns the helper for the second.
func (c *cluster) cordon(ctx context.Context, options simulator.DrainOptions, stderr io.Writer, nodes ...string) *drain.Helper {
	config := c.Config(controlplane.Admin)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return impatient{next} })
	helper := &drain.Helper{
		Ctx: ctx, Client: kubernetes.NewForConfigOrDie(config), Out: io.Discard, ErrOut: stderr,
		Force: options.Force, DeleteEmptyDirData: options.DeleteEmptyDirData, IgnoreAllDaemonSets: true,
		GracePeriodSeconds: -1, Timeout: patience, EvictErrorRetryDelay: poll,
	}
	for _, name := range nodes {
		node, err := c.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		tu.Must(c.t, err)
		tu.Must(c.t, drain.RunCordonOrUncordon(helper, node, true))
	}
	c.eventually(c.inEffect)
	return helper
}

// impatient hides Retry-After, which would keep kubectl silent for minutes.
type impatient struct{ next http.RoundTripper }

func (i impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := i.next.RoundTrip(request)
	if err == nil {
		response.Header.Del("Retry-After")
	}
	return response, err
}

// A transcript is text that several goroutines write and read.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
