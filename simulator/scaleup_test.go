package simulator_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

func priced(cost float64, template *v1.Node, objects ...runtime.Object) *nodegroup.NodeGroup {
	group := tu.NodeGroup(template, objects...)
	group.Spec.Cost = &cost
	return group
}

func limited(nodes int, group *nodegroup.NodeGroup) *nodegroup.NodeGroup {
	group.Spec.MaxNewNodes = &nodes
	return group
}

func cpuNode(name string, cpus int, options ...tu.NodeOption) *v1.Node {
	return tu.Node(name, append(options, tu.Allocatable(fmt.Sprint("cpu=", cpus)))...)
}

func agents(options ...tu.PodOption) *appsv1.DaemonSet {
	set := tu.ReplicaSet("agent", 0, options...)
	return &appsv1.DaemonSet{ObjectMeta: set.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: set.Spec.Selector, Template: set.Spec.Template}}
}

func countByGroup(plan *simulator.ScaleUpPlan) map[string]int {
	counts := map[string]int{}
	for _, node := range plan.NewNodes {
		counts[node.Group]++
	}
	return counts
}

// withOwnClaims gives each pod a claim that is named after it.
func withOwnClaims(pods []*v1.Pod, use func(string) tu.PodOption, claim func(string) runtime.Object) (claims []runtime.Object) {
	for _, pod := range pods {
		use(pod.Name)(pod)
		claims = append(claims, claim(pod.Name))
	}
	return claims
}

func TestScaleUp(t *testing.T) {
	zones := func() (groups []*nodegroup.NodeGroup) {
		for _, zone := range []string{"a", "b", "c"} {
			groups = append(groups, priced(1, cpuNode(zone, 4, tu.Zone(zone))))
		}
		return groups
	}
	fullZones := []runtime.Object{cpuNode("x", 0, tu.Zone("a")), cpuNode("y", 0, tu.Zone("b")), cpuNode("z", 0, tu.Zone("c"))}
	critical := agents(tu.Requests("cpu=3"))
	critical.Name, critical.Spec.Template.Spec.PriorityClassName = "critical", "high"
	trainers := tu.Pods("train", 5)
	deviceClaims := withOwnClaims(trainers, tu.Claims, func(name string) runtime.Object { return tu.DeviceClaim(name, "gpu", 1) })
	databases := tu.Pods("db", 3)
	volumeClaims := withOwnClaims(databases, tu.Mounts, func(name string) runtime.Object { return tu.VolumeClaim(name, "local", "1Gi") })
	nominated := tu.Pods("web", 60, tu.Requests("cpu=1"))
	tu.NominatedTo("z")(nominated[0])
	job := tu.Pods("job", 60, tu.OwnedBy(tu.ReplicaSet("job", 60)))
	tu.Claims("missing")(job[0])
	gated := tu.Pod("gated")
	gated.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "wait"}}

	for name, test := range map[string]struct {
		cluster  []runtime.Object
		pods     []*v1.Pod
		groups   []*nodegroup.NodeGroup
		want     map[string]int
		unplaced int
		why      string // of the first group, for the first unplaced pod
	}{
		"existing room comes first": {
			cluster: []runtime.Object{cpuNode("old", 4)},
			pods:    tu.Pods("web", 6, tu.Requests("cpu=1")),
			groups:  []*nodegroup.NodeGroup{priced(1, cpuNode("small", 2))},
			want:    map[string]int{"small": 1},
		},
		"the cheapest plan mixes groups": {
			pods:   tu.Pods("web", 10, tu.Requests("cpu=1")),
			groups: []*nodegroup.NodeGroup{priced(1.5, cpuNode("small", 2)), priced(4, cpuNode("large", 8))},
			want:   map[string]int{"small": 1, "large": 1},
		},
		"without costs, size decides": {
			pods:   tu.Pods("web", 2, tu.Requests("cpu=1")),
			groups: []*nodegroup.NodeGroup{tu.NodeGroup(cpuNode("large", 64)), tu.NodeGroup(cpuNode("small", 2))},
			want:   map[string]int{"small": 1},
		},
		"zones grow together": {
			cluster: fullZones,
			pods:    tu.Pods("web", 60, tu.Requests("cpu=1"), tu.Spread(v1.LabelTopologyZone, 1, "app=web")),
			groups:  zones(),
			want:    map[string]int{"a": 5, "b": 5, "c": 5},
		},
		"one pod a zone": {
			pods:     tu.Pods("db", 4, tu.AntiAffinity(v1.LabelTopologyZone, "app=db")),
			groups:   zones(),
			want:     map[string]int{"a": 1, "b": 1, "c": 1},
			unplaced: 1, why: "anti-affinity",
		},
		"each new node has its own hostname": {
			pods:   tu.Pods("db", 70, tu.AntiAffinity(v1.LabelHostname, "app=db")),
			groups: []*nodegroup.NodeGroup{priced(1, cpuNode("small", 2)), priced(4, cpuNode("large", 16))},
			want:   map[string]int{"small": 70},
		},
		"a pod waits for the pod it must be near": {
			pods: []*v1.Pod{
				tu.Pod("cache", tu.Requests("cpu=2"), tu.Affinity(v1.LabelHostname, "app=web")),
				tu.Pod("web", tu.Requests("cpu=1"), tu.Labels("app=web")),
			},
			groups: []*nodegroup.NodeGroup{priced(1, cpuNode("small", 1)), priced(4, cpuNode("large", 3))},
			want:   map[string]int{"large": 1},
		},
		"DaemonSet pods take room": {
			cluster: []runtime.Object{agents(tu.Requests("cpu=1"))},
			pods:    tu.Pods("web", 4, tu.Requests("cpu=2")),
			groups:  []*nodegroup.NodeGroup{priced(1, cpuNode("small", 4))},
			want:    map[string]int{"small": 4},
		},
		"DaemonSet pods take ports": {
			cluster:  []runtime.Object{agents(tu.HostPort(80))},
			pods:     tu.Pods("web", 2, tu.HostPort(80)),
			groups:   []*nodegroup.NodeGroup{priced(1, cpuNode("small", 4))},
			unplaced: 2, why: "free ports",
		},
		"devices from zero": {
			cluster: append(deviceClaims, tu.DeviceClass("gpu")),
			pods:    trainers,
			groups:  []*nodegroup.NodeGroup{priced(1, tu.Node("cpu")), priced(9, tu.Node("gpu"), tu.Devices("gpu", 2))},
			want:    map[string]int{"gpu": 3},
		},
		"local volumes": {
			cluster: append(volumeClaims, tu.StaticStorageClass("local")),
			pods:    databases,
			groups: []*nodegroup.NodeGroup{
				priced(1, tu.Node("disk"), tu.Volume("disk", "local", "1Gi", tu.NodesWith(v1.LabelHostname, "disk"))),
			},
			want: map[string]int{"disk": 3},
		},
		"a limit holds": {
			pods:     tu.Pods("web", 5, tu.Requests("cpu=2")),
			groups:   []*nodegroup.NodeGroup{limited(2, priced(1, cpuNode("small", 2)))},
			want:     map[string]int{"small": 2},
			unplaced: 3, why: "limit of 2",
		},
		"a scarce group goes to the pods that need it": {
			pods: slices.Concat(tu.Pods("ssd", 60, tu.Requests("cpu=1"), tu.NodeSelector("disk=ssd")), tu.Pods("any", 30, tu.Requests("cpu=2"))),
			groups: []*nodegroup.NodeGroup{
				limited(15, priced(1, cpuNode("ssd", 4, tu.NodeLabels("disk=ssd")))), priced(2, cpuNode("hdd", 4)),
			},
			want: map[string]int{"ssd": 15, "hdd": 15},
		},
		"large nodes for spread pods, which a new node takes one at a time": {
			cluster: fullZones,
			pods:    tu.Pods("web", 99, tu.Requests("cpu=1"), tu.Spread(v1.LabelTopologyZone, 1, "app=web")),
			groups: append(zones(), priced(3, cpuNode("large-a", 16, tu.Zone("a"))),
				priced(3, cpuNode("large-b", 16, tu.Zone("b"))), priced(3, cpuNode("large-c", 16, tu.Zone("c")))),
			want: map[string]int{"a": 1, "b": 1, "c": 1, "large-a": 2, "large-b": 2, "large-c": 2},
		},
		"a mix of sizes fills nodes that the largest first would not": {
			pods:   append(tu.Pods("four", 50, tu.Requests("cpu=4")), tu.Pods("three", 100, tu.Requests("cpu=3"))...),
			groups: []*nodegroup.NodeGroup{priced(1, cpuNode("ten", 10))},
			want:   map[string]int{"ten": 50},
		},
		"of DaemonSet pods that do not all fit, the more important runs": {
			cluster: []runtime.Object{agents(tu.Requests("cpu=2")), critical, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 100}},
			pods:    tu.Pods("web", 2, tu.Requests("cpu=1")),
			groups:  []*nodegroup.NodeGroup{priced(1, cpuNode("n", 4))},
			want:    map[string]int{"n": 2},
		},
		"nothing is bought for other pending pods": {
			cluster: []runtime.Object{tu.Pod("huge", tu.Requests("cpu=16"))},
			pods:    tu.Pods("web", 1, tu.Requests("cpu=1")),
			groups:  []*nodegroup.NodeGroup{priced(1, cpuNode("small", 2)), priced(8, cpuNode("large", 16))},
			want:    map[string]int{"small": 1},
		},
		"nor for the siblings of a nominated pod": {
			cluster: []runtime.Object{cpuNode("a", 59), cpuNode("z", 1)},
			pods:    nominated,
			groups:  []*nodegroup.NodeGroup{priced(1, cpuNode("small", 2))},
		},
		"nor for those of a pod whose claim is missing": {
			cluster:  []runtime.Object{tu.Node("a")},
			pods:     job,
			groups:   []*nodegroup.NodeGroup{priced(1, cpuNode("small", 2))},
			unplaced: 1, why: "missing",
		},
		"nor for a gated pod": {
			pods:     []*v1.Pod{gated},
			groups:   []*nodegroup.NodeGroup{priced(1, cpuNode("small", 2))},
			unplaced: 1, why: "scheduling gates",
		},
	} {
		for _, packed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/packed=", packed), func(t *testing.T) {
				sim := tu.Simulator(t, test.cluster...)
				before := sim.Snapshot().Clone()
				plan, err := sim.ScaleUp(t.Context(), test.pods, test.groups, simulator.ScaleUpOptions{Packed: packed})
				tu.Must(t, err)
				if diff := tu.Diff(before, sim.Snapshot()); diff != "" {
					t.Errorf("planning changed the snapshot:\n%s", diff)
				}
				if diff := cmp.Diff(test.want, countByGroup(plan), cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("new nodes (-want +got):\n%s", diff)
				}
				if got := len(plan.Unplaced()); got != test.unplaced || len(plan.Unhelped) != got {
					t.Fatalf("%d pods are unplaced and %d unhelped, want %d", got, len(plan.Unhelped), test.unplaced)
				}
				for _, unhelped := range plan.Unhelped {
					if len(unhelped.Groups) != len(test.groups) || !strings.Contains(unhelped.Groups[0].Message, test.why) {
						t.Errorf("reasons for %s = %v, want one for each group, with %q", unhelped.Pod.Name, unhelped.Groups, test.why)
					}
				}
				tu.Must(t, sim.Snapshot().Apply(plan.Changes))
				for _, placement := range plan.Pods {
					named := func(pod *v1.Pod) bool { return pod.Name == placement.Pod.Name }
					if placement.Fits() && !slices.ContainsFunc(sim.Snapshot().PodsOn(placement.Node), named) {
						t.Errorf("after Apply, %s is not on %s", placement.Pod.Name, placement.Node)
					}
				}
			})
		}
	}
}

func TestScaleUpAllowsForScoring(t *testing.T) {
	// Packed, the small pods share a node. Scored, they take one each.
	pods := append(tu.Pods("small", 2, tu.Requests("cpu=1")), tu.Pod("large", tu.Requests("cpu=4")))
	for packed, want := range map[bool]int{true: 2, false: 3} {
		plan, err := tu.Simulator(t).ScaleUp(t.Context(), pods, []*nodegroup.NodeGroup{priced(1, cpuNode("n", 4))}, simulator.ScaleUpOptions{Packed: packed})
		tu.Must(t, err)
		if len(plan.NewNodes) != want || len(plan.Unplaced()) > 0 || *plan.Cost != float64(want) {
			t.Errorf("packed=%t: %d nodes, cost %v, %d unplaced; want %d nodes", packed, len(plan.NewNodes), *plan.Cost, len(plan.Unplaced()), want)
		}
	}
}

func TestScaleUpBuysNothingForAGangThatCannotStart(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.GenericWorkload, true)
	pods := append(tu.Pods("train", 60, tu.Requests("cpu=4"), tu.MemberOf("gang")), tu.Pod("web", tu.Requests("cpu=1")))
	for limit, want := range map[int]struct{ nodes, unplaced int }{59: {1, 60}, 61: {61, 0}} {
		groups := []*nodegroup.NodeGroup{limited(limit, priced(1, cpuNode("n", 4)))}
		plan, err := tu.Simulator(t, tu.Gang("gang", 60)).ScaleUp(t.Context(), pods, groups, simulator.ScaleUpOptions{})
		tu.Must(t, err)
		if len(plan.NewNodes) != want.nodes || len(plan.Unplaced()) != want.unplaced {
			t.Errorf("limit %d: %d nodes and %d unplaced, want %v", limit, len(plan.NewNodes), len(plan.Unplaced()), want)
		}
	}
}

func TestScaleUpRefusesABadGroup(t *testing.T) {
	empty := &nodegroup.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "empty"}}
	_, err := tu.Simulator(t).ScaleUp(t.Context(), tu.Pods("web", 1), []*nodegroup.NodeGroup{empty}, simulator.ScaleUpOptions{})
	if !errors.Is(err, nodegroup.ErrInvalid) {
		t.Errorf("err = %v, want ErrInvalid", err)
	}
}

func TestCancelledPlansChangeNothing(t *testing.T) {
	set := tu.ReplicaSet("web", 1, tu.Requests("cpu=1"))
	groups := []*nodegroup.NodeGroup{priced(1, cpuNode("n", 4))}
	for name, plan := range map[string]func(context.Context, *simulator.Simulator, simulator.Progress) error{
		"ScaleUp": func(ctx context.Context, sim *simulator.Simulator, p simulator.Progress) error {
			_, err := sim.ScaleUp(ctx, tu.Pods("web", 900, tu.Requests("cpu=1")), groups, simulator.ScaleUpOptions{Progress: p})
			return err
		},
		"Drain": func(ctx context.Context, sim *simulator.Simulator, p simulator.Progress) error {
			_, err := sim.Drain(ctx, []string{"node-00000"}, simulator.DrainOptions{Progress: p})
			return err
		},
		"Consolidate": func(ctx context.Context, sim *simulator.Simulator, p simulator.Progress) error {
			_, err := sim.Consolidate(ctx, simulator.ConsolidateOptions{Progress: p})
			return err
		},
		"Capacity": func(ctx context.Context, sim *simulator.Simulator, p simulator.Progress) error {
			_, err := sim.Capacity(ctx, []runtime.Object{set}, simulator.CapacityOptions{Progress: p})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim := tu.Simulator(t, tu.Cluster{Nodes: 20, PodsPerNode: 10}.Objects()...)
			before := sim.Snapshot().Clone()
			ctx, cancel := context.WithCancel(t.Context())
			reports := 0
			err := plan(ctx, sim, func(string, int, int) {
				if reports++; reports == 3 {
					cancel()
				}
			})
			if cancel(); !errors.Is(err, context.Canceled) || reports != 3 {
				t.Errorf("err = %v after %d reports, want Canceled after 3", err, reports)
			}
			if diff := tu.Diff(before, sim.Snapshot()); diff != "" {
				t.Errorf("the snapshot changed:\n%s", diff)
			}
		})
	}
}
