package simulator_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

func wantRemovable(t *testing.T, cluster []runtime.Object, options simulator.ConsolidateOptions, want ...string) {
	t.Helper()
	plan, err := tu.Simulator(t, cluster...).Consolidate(t.Context(), options)
	tu.Must(t, err)
	if !slices.Equal(plan.Removable, want) {
		t.Errorf("removable = %v, want %v; kept %v", plan.Removable, want, plan.Kept)
	}
}

func TestConsolidateRetriesPodsThatFollowOthers(t *testing.T) {
	nodes := list(tu.Node("a"), tu.Node("b"), tu.Pod("anchor", tu.On("b")))
	follower := func(app, leader string) []runtime.Object {
		return running(app, "a", tu.Affinity(v1.LabelHostname, "app="+leader))
	}
	wantRemovable(t, slices.Concat(nodes, follower("x", "y"), follower("y", "z"), running("z", "a")), simulator.ConsolidateOptions{}, "a")
	wantRemovable(t, slices.Concat(nodes, follower("x", "nobody"), running("z", "a")), simulator.ConsolidateOptions{})
}

func TestConsolidateTriesTheBestSavingFirst(t *testing.T) {
	cluster := slices.Concat(
		list(cpuNode("dear", 16), cpuNode("cheap", 4)),
		running("x", "dear", tu.Requests("cpu=3")), running("y", "cheap", tu.Requests("cpu=500m")),
	)
	costs := map[string]float64{"dear": 10, "cheap": 1}
	wantRemovable(t, cluster, simulator.ConsolidateOptions{Cost: func(node *v1.Node) float64 { return costs[node.Name] }}, "dear")
	wantRemovable(t, cluster, simulator.ConsolidateOptions{}, "cheap")
}

func TestConsolidateAndMarksOnANodesOwnPods(t *testing.T) {
	daemon := func(pod *v1.Pod) {
		tu.OwnedBy(tu.ReplicaSet("agent", 1))(pod)
		pod.OwnerReferences[0].Kind = "DaemonSet"
	}
	mirror := func(pod *v1.Pod) { pod.Annotations[v1.MirrorPodAnnotationKey] = "x" }
	for _, kind := range []tu.PodOption{daemon, mirror} {
		cluster := func(mark, value string, options ...tu.PodOption) []runtime.Object {
			return list(tu.Node("a"), tu.Pod("own", append(options, tu.On("a"), annotated(mark, value), kind)...))
		}
		wantRemovable(t, cluster("karpenter.sh/do-not-disrupt", "true"), simulator.ConsolidateOptions{})
		wantRemovable(t, cluster("karpenter.sh/do-not-disrupt", "true", tu.Terminating()), simulator.ConsolidateOptions{}, "a")
		wantRemovable(t, cluster("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"), simulator.ConsolidateOptions{}, "a")
	}
}
