package autoscaler_test

import (
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	tu "github.com/kube-whatif/whatif/testutils"
)

func only(node string) tu.PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{
			NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchFields: []v1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: v1.NodeSelectorOpIn, Values: []string{node}},
			}}},
		}}}
	}
}

// firstOnly is an ordering that stops after the first node by name.
type firstOnly struct {
	clustersnapshot.NodeOrderMapping
}

func (o firstOnly) At(step int) int {
	if step > 0 {
		return -1
	}
	return o.NodeOrderMapping.At(step)
}

func TestContract(t *testing.T) {
	running, train := tu.Pod("running", tu.On("a"), tu.Claims("running")), tu.Pod("train", tu.Claims("train"))
	sharer, newSharer := tu.Pod("sharer", tu.On("a"), tu.Claims("shared")), tu.Pod("sharer-2", tu.Claims("shared"))
	network := tu.DeviceClaim("network", tu.GPUClass, 1)
	network.Status.Allocation = &resourcev1.AllocationResult{} // within every node's reach
	cluster := objects{
		network,
		tu.Node("a"), tu.Node("b"), tu.Node("tainted", tu.Taint("gpu", v1.TaintEffectNoSchedule)),
		tu.CSINode("a", 8), tu.CSINode("b", 8), tu.CSINode("tainted", 8),
		tu.DeviceClass(tu.GPUClass), tu.Devices("a", 3),
		running, tu.Allocate(ownedClaim(running), running, "gpu-0"), ownedClaim(train),
		sharer, tu.Allocate(tu.DeviceClaim("shared", tu.GPUClass, 1), sharer, "gpu-1"),
		tu.Pod("nominated", tu.NominatedTo("b"), tu.Requests("cpu=1")), tu.Pod("stray", tu.On("gone")),
	}
	web, noUID, agent := tu.Pod("web", tu.Requests("cpu=1")), tu.Pod("no-uid"), tu.Pod("agent", tu.On("c"), tu.Claims("agent"))
	noUID.UID = ""
	foreign := tu.Pod("foreign", func(pod *v1.Pod) { pod.Spec.SchedulerName = "other" })
	gated := tu.Pod("gated", func(pod *v1.Pod) { pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "wait"}} })
	gpuNode := func() *ca.NodeInfo {
		claims := []*resourcev1.ResourceClaim{tu.Allocate(ownedClaim(agent), agent, "gpu-0")}
		return ca.NewNodeInfo(tu.Node("c"), []*resourcev1.ResourceSlice{tu.Devices("c", 2)}, ca.NewPodInfo(agent, claims)).SetCSINode(tu.CSINode("c", 8))
	}

	type step = func(snapshot) string
	schedule := func(pod *v1.Pod, node string) step {
		return func(s snapshot) string { return outcome(s.SchedulePod(pod, node)) }
	}
	check := func(pod *v1.Pod, node string) step {
		return func(s snapshot) string { return outcome(s.CheckPredicates(pod, node)) }
	}
	search := func(pod *v1.Pod, opts func() clustersnapshot.SchedulingOptions) step {
		return func(s snapshot) string { return placed(s.SchedulePodOnAnyNodeMatching(pod, opts())) }
	}
	accepting := func(name string) func() clustersnapshot.SchedulingOptions {
		return func() clustersnapshot.SchedulingOptions {
			return clustersnapshot.SchedulingOptions{IsNodeAcceptable: func(node *ca.NodeInfo) bool { return node.Node().Name == name }}
		}
	}
	stopping := func() clustersnapshot.SchedulingOptions {
		return clustersnapshot.SchedulingOptions{NodeOrdering: firstOnly{byName().NodeOrdering}}
	}
	unschedule := func(pod, node string) step {
		return func(s snapshot) string { return outcome(s.UnschedulePod("default", pod, node)) }
	}
	forceAdd := func(pod *v1.Pod, node string) step {
		return func(s snapshot) string { return outcome(s.ForceAddPod(pod, node)) }
	}
	forceRemove := func(pod, node string) step {
		return func(s snapshot) string { return outcome(s.ForceRemovePod("default", pod, node)) }
	}
	removeNode := func(node string) step {
		return func(s snapshot) string { return outcome(s.RemoveNodeInfo(t.Context(), node)) }
	}
	addGPUNode := func(s snapshot) string { return outcome(s.AddNodeInfo(gpuNode())) }
	addSharer := func(consumers int) step {
		pods := tu.Pods("new", consumers, tu.Claims("network"))
		return func(s snapshot) string {
			for i, pod := range pods {
				info := ca.NewNodeInfo(tu.Node(pod.Name), nil, ca.NewPodInfo(pod, []*resourcev1.ResourceClaim{network}))
				if err := s.AddNodeInfo(info); err != nil {
					return fmt.Sprint(outcome(err), " after ", i)
				}
			}
			return "ok"
		}
	}
	storePod := func(s snapshot) string { return outcome(s.StorePodInfo(ca.NewPodInfo(web, nil), "a")) }
	removePod := func(s snapshot) string { return outcome(s.RemovePodInfo("default", "web", "a")) }
	get := func(node string) step {
		return func(s snapshot) string { _, err := s.NodeInfos().Get(node); return outcome(err) }
	}
	fork := func(s snapshot) string { s.Fork(); return "ok" }
	revert := func(s snapshot) string { s.Revert(); return "ok" }
	commit := func(s snapshot) string { return outcome(s.Commit()) }
	reload := func(s snapshot) string { return outcome(peer.StateOf(cluster).Load(t.Context(), s)) }

	for _, tc := range []struct {
		name  string
		steps []step
		last  string // part of the last outcome
	}{
		{"check places nothing", []step{check(web, "a")}, "ok"},
		{"too large", []step{schedule(tu.Pod("big", tu.Requests("cpu=4")), "b")}, "Insufficient cpu"},
		{"taints are in the debug text", []step{check(web, "tainted")}, "nodeTaints"},
		{"PreFilter rejects", []step{check(tu.Pod("db", tu.Mounts("none")), "a"), search(tu.Pod("db", tu.Mounts("none")), byName)}, "PreFilter failed"},
		{"PreFilter narrows", []step{search(tu.Pod("daemon", only("b")), byName), check(tu.Pod("daemon", only("b")), "a")}, "filtered the Node out"},
		{"check on a missing node", []step{check(web, "gone")}, "type 0"},
		{"bound elsewhere", []step{schedule(tu.Pod("bound", tu.On("b")), "a")}, "NodeName"},
		{"another scheduler's pod", []step{schedule(foreign, "a")}, "ok"},
		{"a gated pod", []step{schedule(gated, "a")}, "ok"},
		{"no node is acceptable", []step{search(web, accepting("none"))}, "type 2"},
		{"one node is acceptable", []step{search(web, accepting("b"))}, "on b"},
		{"one node is acceptable in a fork", []step{fork, addGPUNode, search(web, accepting("c")), search(web, accepting("a"))}, "on a"},
		{"an ordering stops early", []step{search(web, stopping), search(tu.Pod("daemon", only("b")), stopping)}, "type 2"},
		{"one name on two nodes", []step{schedule(web, "a"), schedule(web, "a"), schedule(web, "b"), unschedule("web", "a"), unschedule("web", "b")}, "ok"},
		{"no UID", []step{schedule(noUID, "a"), forceAdd(noUID, "b")}, "ok"},
		{"unschedule a missing pod", []step{unschedule("web", "a")}, "error"},
		{"missing nodes", []step{unschedule("web", "gone"), forceAdd(web, "gone"), forceRemove("web", "gone"), removeNode("gone")}, "no such node"},
		{"allocate and release", []step{schedule(train, "a"), unschedule("train", "a"), search(train, byName)}, "on a"},
		{"no device", []step{schedule(train, "b")}, "cannot allocate all claims"},
		{"a shared claim goes with its last pod", []step{schedule(newSharer, "a"), unschedule("sharer", "a"), unschedule("sharer-2", "a")}, "ok"},
		{"force leaves claims alone", []step{forceRemove("running", "a"), forceAdd(train, "b")}, "ok"},
		{"force needs the claims", []step{forceAdd(tu.Pod("lost", tu.Claims("none")), "a")}, "error"},
		{"a node takes its objects along", []step{addGPUNode, removeNode("a"), removeNode("c")}, "ok"},
		{"new nodes' pods join a shared claim", []step{addSharer(2), removeNode("new-0")}, "ok"},
		{"a shared claim fills up", []step{addSharer(300)}, "error after 256"},
		{"the store's methods", []step{storePod, removePod, get("a"), get("gone")}, "no such node"},
		{"a node twice", []step{addGPUNode, addGPUNode}, "error"},
		{"unforked", []step{schedule(web, "a"), revert, commit, revert}, "ok"},
		{"nested forks", []step{fork, addGPUNode, fork, removeNode("a"), commit, fork, schedule(train, "c"), revert, revert}, "ok"},
		{"loading ends forks", []step{fork, fork, addGPUNode, schedule(train, "a"), reload, revert}, "ok"},
		{"clear", []step{fork, func(s snapshot) string { s.Clear(); return outcome(s.CheckPredicates(web, "a")) }}, "node not found"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := emptyPair(t, newFactory(), true)
			last := p.agree(t, reload)
			for _, step := range tc.steps {
				last = p.agree(t, step)
			}
			if !strings.Contains(last, tc.last) {
				t.Errorf("the last outcome is %q, want %q in it", last, tc.last)
			}
		})
	}
}

// One pod whose selector fails must not end the autoscaler's loop.
func TestPluginErrorIsAFailingPredicate(t *testing.T) {
	claim := tu.DeviceClaim("train", tu.GPUClass, 1, func(request *resourcev1.ExactDeviceRequest) {
		request.Selectors = []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{
			Expression: fmt.Sprintf("device.attributes[%q].fast", tu.DeviceDriver),
		}}}
	})
	fast := func(device *resourcev1.Device) {
		device.Attributes = map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"fast": {BoolValue: new(true)}}
	}
	p := newPair(t, tu.Node("a"), tu.Devices("a", 1), tu.Node("b"), tu.Devices("b", 1, fast), tu.DeviceClass(tu.GPUClass), claim)
	pod := tu.Pod("train", tu.Claims("train"))

	want(t, "on the node without the attribute", p.agree(t, func(s snapshot) string {
		err := s.CheckPredicates(pod, "a")
		return fmt.Sprintln(err.Type() == clustersnapshot.FailingPredicateError, err.FailingPredicateName(), strings.Contains(err.Error(), "unexpected filter status"))
	}), "true DynamicResources true\n")
	want(t, "a search", p.agree(t, func(s snapshot) string { return placed(s.SchedulePodOnAnyNodeMatching(pod, anywhere)) }), "on b")
}

func TestSearchesTakeTurns(t *testing.T) {
	for name, opts := range map[string]clustersnapshot.SchedulingOptions{
		"by default":     anywhere,
		"with MarkMatch": {NodeOrdering: clustersnapshot.NewLastIndexOrderMapping(1)},
	} {
		snap, used := newOurs(t, tu.Node("a"), tu.Node("b"), tu.Node("c")), map[string]int{}
		for _, pod := range tu.Pods("web", 6) {
			used[placed(snap.SchedulePodOnAnyNodeMatching(pod, opts))]++
		}
		want(t, name, used, map[string]int{"on a": 2, "on b": 2, "on c": 2})
	}
}

func TestEstimatorIsNotAskedAboutOldNodes(t *testing.T) {
	snap := newOurs(t, tu.Cluster{Nodes: 200, PodsPerNode: 1}.Objects()...)
	snap.Fork()
	tu.Must(t, snap.AddNodeInfo(ca.NewNodeInfo(tu.Node("new"), nil)))
	asked := 0
	opts := clustersnapshot.SchedulingOptions{IsNodeAcceptable: func(node *ca.NodeInfo) bool {
		asked++
		return node.Node().Name == "new"
	}}
	for _, pod := range tu.Pods("web", 10) {
		want(t, pod.Name, placed(snap.SchedulePodOnAnyNodeMatching(pod, opts)), "on new")
	}
	want(t, "questions", asked, 10)
}
