package simulator_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// running returns a ReplicaSet with a ready pod on each of nodes.
func running(app, nodes string, options ...tu.PodOption) []runtime.Object {
	names := strings.Fields(nodes)
	set := tu.ReplicaSet(app, int32(len(names)), options...)
	objects := []runtime.Object{set}
	for i, pod := range tu.Pods(app, len(names), append(options, tu.OwnedBy(set))...) {
		tu.On(names[i])(pod)
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}
		objects = append(objects, pod)
	}
	return objects
}

func list(objects ...runtime.Object) []runtime.Object { return objects }

func scratchVolume(pod *v1.Pod) {
	pod.Spec.Volumes = []v1.Volume{{Name: "scratch", VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}}}
}

func annotated(key, value string) tu.PodOption {
	return func(pod *v1.Pod) { pod.Annotations = map[string]string{key: value} }
}

// describe is a move in a word or two.
func describe(move simulator.Move) string {
	switch {
	case move.Blocked != nil:
		return "blocked: " + move.Blocked.Message
	case move.Deleted:
		return "deleted"
	}
	return "to " + move.Node
}

func TestDrain(t *testing.T) {
	two := list(cpuNode("a", 4), cpuNode("b", 4))
	zoned := slices.Concat(
		list(tu.Node("a", tu.Zone("1")), tu.Node("b", tu.Zone("2"))),
		running("web", "a b", tu.Spread(v1.LabelTopologyZone, 1, "app=web")),
	)
	unready := running("web", "a")
	unready[1].(*v1.Pod).Status.Conditions = nil
	lenient := tu.Budget("web", "app=web", 0)
	lenient.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	unseen := func(minAvailable int32) *policyv1.PodDisruptionBudget {
		budget := tu.Budget("web", "app=web", 0)
		budget.Spec.MinAvailable, budget.Spec.MaxUnavailable = new(intstr.FromInt32(minAvailable)), nil
		budget.Status = policyv1.PodDisruptionBudgetStatus{}
		return budget
	}
	broken := unseen(0)
	broken.Generation = 1
	broken.Status.Conditions = []metav1.Condition{{Type: policyv1.DisruptionAllowedCondition, Reason: policyv1.SyncFailedReason, Message: "no scale"}}
	finished := tu.Pod("done", tu.On("a"))
	finished.Status.Phase = v1.PodSucceeded
	daemon := running("agent", "a")[1].(*v1.Pod)
	daemon.OwnerReferences[0].Kind = "DaemonSet"
	claim, volume := tu.VolumeClaim("data", "local", "1Gi"), tu.Volume("data", "local", "1Gi", tu.NodesWith(v1.LabelHostname, "a"))
	tu.BindVolume(claim, volume)

	for name, test := range map[string]struct {
		cluster []runtime.Object
		options simulator.DrainOptions
		want    []string // part of each pod's description
	}{
		"room is counted across the pods": {
			cluster: slices.Concat(two, running("web", "a a b", tu.Requests("cpu=2"))),
			want:    []string{"to b", "1 Insufficient cpu, 1 node(s) were unschedulable"},
		},
		"the cordoned node is still a domain": {cluster: zoned, want: []string{"topology spread"}},
		"a lost node is not":                  {cluster: zoned, options: simulator.DrainOptions{Lost: true}, want: []string{"to b"}},
		"a budget of none blocks": {
			cluster: slices.Concat(two, running("web", "a"), list(tu.Budget("web", "app=web", 0))),
			want:    []string{"PodDisruptionBudget default/web allows no disruption"},
		},
		"a budget of one moves pods one at a time": {
			cluster: slices.Concat(two, running("web", "a a a"), list(tu.Budget("web", "app=web", 1))),
			want:    []string{"to b", "to b", "to b"},
		},
		"a pod with no place uses the budget up": {
			cluster: slices.Concat(two, running("web", "a a", tu.NodeSelector("kubernetes.io/hostname=a")), list(tu.Budget("web", "app=web", 1))),
			want:    []string{"affinity/selector", "no replacement running"},
		},
		"two budgets block": {
			cluster: slices.Concat(two, running("web", "a"), list(tu.Budget("x", "app=web", 1), tu.Budget("y", "app=web", 1))),
			want:    []string{"under both"},
		},
		"an unready pod may be exempt":    {cluster: slices.Concat(two, unready, list(lenient)), want: []string{"to b"}},
		"a budget with no status, tight":  {cluster: slices.Concat(two, running("web", "a b"), list(unseen(2))), want: []string{"no disruption"}},
		"a budget with no status, looser": {cluster: slices.Concat(two, running("web", "a b"), list(unseen(1))), want: []string{"to b"}},
		"a budget that failed to sync":    {cluster: slices.Concat(two, running("web", "a b"), list(broken)), want: []string{"controller fails: no scale"}},
		"no budget stops an outage": {
			cluster: slices.Concat(two, running("web", "a", scratchVolume), list(tu.Budget("web", "app=web", 0), tu.Pod("bare", tu.On("a")))),
			options: simulator.DrainOptions{Lost: true},
			want:    []string{"deleted", "to b"},
		},
		"bare pods and emptyDir block": {
			cluster: slices.Concat(two, running("web", "a", scratchVolume), list(tu.Pod("bare", tu.On("a")))),
			want:    []string{"--force", "--delete-emptydir-data"},
		},
		"unless allowed": {
			cluster: slices.Concat(two, running("web", "a", scratchVolume), list(tu.Pod("bare", tu.On("a")))),
			options: simulator.DrainOptions{Force: true, DeleteEmptyDirData: true},
			want:    []string{"deleted", "to b"},
		},
		"mirror, finished and DaemonSet pods stay": {
			cluster: slices.Concat(two, list(finished, daemon, tu.Pod("static", tu.On("a"), annotated(v1.MirrorPodAnnotationKey, "x")))),
		},
		"a pod that tolerates the cordon does not come back": {
			cluster: slices.Concat(list(cpuNode("a", 64), cpuNode("b", 1)), running("web", "a", tu.Requests("cpu=1"), tu.Tolerates(v1.TaintNodeUnschedulable))),
			want:    []string{"to b"},
		},
		"a local volume pins its pod": {
			cluster: slices.Concat(two, running("db", "a", tu.Mounts("data")), list(claim, volume, tu.StaticStorageClass("local"))),
			want:    []string{"PersistentVolume's node affinity"},
		},
		"the replacement comes from the template": {
			cluster: slices.Concat(two, running("web", "a")[1:], list(tu.ReplicaSet("web", 1, tu.Requests("cpu=9")))),
			want:    []string{"Insufficient cpu"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim := tu.Simulator(t, test.cluster...)
			before := sim.Snapshot().Clone()
			plan, err := sim.Drain(t.Context(), []string{"a"}, test.options)
			tu.Must(t, err)
			var got []string
			for _, move := range plan.Pods {
				got = append(got, describe(move))
			}
			if !slices.EqualFunc(got, test.want, strings.Contains) {
				t.Fatalf("moves = %q, want %q", got, test.want)
			}
			if diff := tu.Diff(before, sim.Snapshot()); diff != "" {
				t.Errorf("planning changed the snapshot:\n%s", diff)
			}
			tu.Must(t, sim.Snapshot().Apply(plan.Changes))
			if gone := sim.Snapshot().Node("a") == nil; gone != plan.Drainable() {
				t.Errorf("drainable = %t, but after Apply the node is gone = %t", plan.Drainable(), gone)
			}
		})
	}
}

func TestDrainOfAnUnknownNode(t *testing.T) {
	if _, err := tu.Simulator(t).Drain(t.Context(), []string{"a"}, simulator.DrainOptions{}); !errors.Is(err, snapshot.ErrNotFound) {
		t.Errorf("err = %v, want ErrNotFound", err)
	}
}

func TestConsolidate(t *testing.T) {
	pinned := tu.Node("a")
	pinned.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
	const safe = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	for name, test := range map[string]struct {
		onA  []runtime.Object
		node *v1.Node
		why  string // that a stays
	}{
		"a plain pod moves":         {onA: running("web", "a")},
		"no room":                   {onA: running("web", "a", tu.Requests("cpu=4")), why: "no node that stays has room"},
		"no other node will do":     {onA: running("web", "a", tu.NodeSelector("kubernetes.io/hostname=a")), why: "0/1 nodes are available: 1 node(s) didn't match"},
		"scale-down-disabled":       {node: pinned, why: "scale-down-disabled"},
		"a control plane":           {node: tu.Node("a", tu.NodeLabels("node-role.kubernetes.io/control-plane=")), why: "control-plane"},
		"not safe to evict":         {onA: running("web", "a", annotated(safe, "false")), why: "safe-to-evict=false"},
		"do-not-disrupt":            {onA: running("web", "a", annotated("karpenter.sh/do-not-disrupt", "true")), why: "do-not-disrupt"},
		"emptyDir":                  {onA: running("web", "a", scratchVolume), why: "emptyDir"},
		"an expendable emptyDir":    {onA: running("web", "a", scratchVolume, annotated(safe+"-local-volumes", "x,scratch"))},
		"a bare pod":                {onA: list(tu.Pod("bare", tu.On("a"))), why: "no controller"},
		"a bare pod, safe to evict": {onA: list(tu.Pod("bare", tu.On("a"), annotated(safe, "true")))},
		"a budget":                  {onA: append(running("web", "a"), tu.Budget("web", "app=web", 0)), why: "no disruption"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.node == nil {
				test.node = tu.Node("a")
			}
			sim := tu.Simulator(t, append(test.onA, test.node, tu.Node("b"), tu.Pod("anchor", tu.On("b"), tu.Requests("cpu=1")))...)
			plan, err := sim.Consolidate(t.Context(), simulator.ConsolidateOptions{Cost: func(*v1.Node) float64 { return 2.5 }})
			tu.Must(t, err)
			if test.why != "" {
				if len(plan.Removable) > 0 || !strings.Contains(plan.Kept[0].Message, test.why) {
					t.Errorf("removable = %v, kept = %v; want a kept for %q", plan.Removable, plan.Kept, test.why)
				}
				return
			}
			got := fmt.Sprint(plan.Removable, " ", describe(plan.Pods[0]), " ", plan.Saving, " ", plan.Freed.Cpu())
			if diff := cmp.Diff("[a] to b 2.5 4", got); diff != "" {
				t.Errorf("plan (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCapacity(t *testing.T) {
	sim := tu.Simulator(t, cpuNode("a", 4), cpuNode("b", 4), tu.Pod("pending", tu.Requests("cpu=2")))
	before := sim.Snapshot().Clone()
	all, err := sim.Capacity(t.Context(), list(
		tu.ReplicaSet("web", 1, tu.Requests("cpu=1")),
		tu.ReplicaSet("db", 1, tu.AntiAffinity(v1.LabelHostname, "app=db")),
		tu.Pod("huge", tu.Requests("cpu=5")),
	), simulator.CapacityOptions{})
	tu.Must(t, err)
	for i, want := range []string{"6 NodeResourcesFit", "2 InterPodAffinity", "0 NodeResourcesFit"} {
		if got := fmt.Sprint(all[i].Replicas, " ", all[i].Stop.Reasons[0].Plugin); got != want {
			t.Errorf("workload %d: %s, want %s", i, got, want)
		}
	}
	if diff := tu.Diff(before, sim.Snapshot()); diff != "" {
		t.Errorf("counting changed the snapshot:\n%s", diff)
	}
	tu.Must(t, sim.Snapshot().Apply(all[0].Changes))
	tu.WantUnschedulable(t, sim, tu.Pod("one-more", tu.Requests("cpu=1")), "NodeResourcesFit")
}

func TestCapacityAfterItsOwnPlan(t *testing.T) {
	sim, set := tu.Simulator(t), tu.ReplicaSet("web", 1, tu.Requests("cpu=1"))
	for _, node := range []string{"a", "b"} {
		tu.Must(t, sim.Snapshot().Add(cpuNode(node, 4)))
		all, err := sim.Capacity(t.Context(), list(set), simulator.CapacityOptions{})
		tu.Must(t, err)
		if tu.Must(t, sim.Snapshot().Apply(all[0].Changes)); all[0].Replicas != 4 {
			t.Errorf("node %s takes %d replicas, want 4", node, all[0].Replicas)
		}
	}
}

func TestCapacityOfAGang(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.GenericWorkload, true)
	for minCount, want := range map[int32]int{3: 4, 5: 0} {
		sim := tu.Simulator(t, cpuNode("a", 4), tu.Gang("gang", minCount))
		all, err := sim.Capacity(t.Context(), list(tu.Pod("train", tu.Requests("cpu=1"), tu.MemberOf("gang"))), simulator.CapacityOptions{})
		tu.Must(t, err)
		if all[0].Replicas != want {
			t.Errorf("minCount %d: %d replicas (%s), want %d", minCount, all[0].Replicas, all[0].Stop.Message, want)
		}
	}
}

func TestConsolidateKeepsOnlyTheCulpritsNode(t *testing.T) {
	gated := running("gated", "a", tu.Labels("tier=web"))
	gated[0].(*appsv1.ReplicaSet).Spec.Template.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "wait"}}
	sim := tu.Simulator(t, slices.Concat(gated, running("web", "b", tu.Labels("tier=web")), list(
		tu.Node("a"), tu.Node("b"), tu.Node("c"), tu.Pod("anchor", tu.On("c")), tu.Budget("web", "tier=web", 1),
	))...)
	plan, err := sim.Consolidate(t.Context(), simulator.ConsolidateOptions{})
	tu.Must(t, err)
	if !slices.Equal(plan.Removable, []string{"b"}) {
		t.Errorf("removable = %v, want b; kept %v", plan.Removable, plan.Kept)
	}
}
