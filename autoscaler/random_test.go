package autoscaler_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/klog/v2"
	"pgregory.net/rapid"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestMain(m *testing.M) {
	klog.SetLogger(klog.Logger{})
	// The command line is parsed later, and so can choose another seed.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// machine does random things to a pair of snapshots.
type machine struct {
	pair
	cluster objects // as last loaded
	pending []*v1.Pod
}

var nodeNames = []string{"n0", "n1", "n2", "n3", "n4", "n5"}

func zonedNode(name string) *v1.Node { return tu.Node(name, tu.Zone(fmt.Sprint("z", name[1]%3))) }

func newMachine(t *rapid.T) *machine {
	m := &machine{pair: emptyPair(t, newFactory(), false), cluster: objects{tu.DeviceClass(tu.GPUClass)}}
	// Enough pods that SetClusterState finds a few changes worth applying one by one.
	for _, name := range nodeNames[:4] {
		m.cluster = append(m.cluster, zonedNode(name), tu.Devices(name, 1))
		m.cluster = append(m.cluster, tu.Objects(tu.Pods("on-"+name, 20, tu.On(name), tu.Requests("cpu=50m")))...)
	}
	for app, option := range map[string]tu.PodOption{
		"plain":  tu.Requests("cpu=2"),
		"port":   tu.HostPort(80),
		"spread": tu.Spread(v1.LabelTopologyZone, 1, "app=spread"),
		"apart":  tu.AntiAffinity(v1.LabelHostname, "app in (apart,plain)"),
		"near":   tu.Affinity(v1.LabelTopologyZone, "app=plain"),
		"gpu":    func(pod *v1.Pod) { tu.Claims(pod.Name)(pod) },
	} {
		m.pending = append(m.pending, tu.Pods(app, 2, option)...)
	}
	slices.SortFunc(m.pending, func(a, b *v1.Pod) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range m.pending {
		if len(pod.Spec.ResourceClaims) > 0 {
			m.cluster = append(m.cluster, ownedClaim(pod))
		}
	}
	m.reload(t)
	return m
}

func (m *machine) reload(t *rapid.T) {
	m.agree(t, func(s snapshot) string { return outcome(peer.StateOf(m.cluster).Load(t.Context(), s)) })
}

func (m *machine) node(t *rapid.T) string { return rapid.SampledFrom(nodeNames).Draw(t, "node") }

// pod skips a pod whose claim has gone with its node, for which the two sides
// word their errors differently.
func (m *machine) pod(t *rapid.T) *v1.Pod {
	pod := m.pending[rapid.IntRange(0, len(m.pending)-1).Draw(t, "pod")]
	if _, err := m.theirs.DraSnapshot().PodClaims(pod); err != nil {
		t.Skip()
	}
	return pod
}

func (m *machine) actions() map[string]func(*rapid.T) {
	onNode := func(do func(s snapshot, pod *v1.Pod, node string) error) func(*rapid.T) {
		return func(t *rapid.T) {
			pod, node := m.pod(t), m.node(t)
			m.agree(t, func(s snapshot) string { return outcome(do(s, pod, node)) })
		}
	}
	always := func(do func(snapshot) error) func(*rapid.T) {
		return func(t *rapid.T) { m.agree(t, func(s snapshot) string { return outcome(do(s)) }) }
	}
	return map[string]func(*rapid.T){
		"fork":     always(func(s snapshot) error { s.Fork(); return nil }),
		"revert":   always(func(s snapshot) error { s.Revert(); return nil }),
		"commit":   always(snapshot.Commit),
		"check":    onNode(func(s snapshot, pod *v1.Pod, node string) error { return s.CheckPredicates(pod, node) }),
		"schedule": onNode(func(s snapshot, pod *v1.Pod, node string) error { return s.SchedulePod(pod, node) }),
		"unschedule": onNode(func(s snapshot, pod *v1.Pod, node string) error {
			return s.UnschedulePod(pod.Namespace, pod.Name, node)
		}),
		"force remove": onNode(func(s snapshot, pod *v1.Pod, node string) error {
			return s.ForceRemovePod(pod.Namespace, pod.Name, node)
		}),
		"force add": onNode(func(s snapshot, pod *v1.Pod, node string) error {
			if len(pod.Spec.Containers[0].Ports) > 0 {
				return nil // if two pods hold a port, the peer frees it when either goes
			}
			return s.ForceAddPod(pod, node)
		}),
		"remove node": onNode(func(s snapshot, _ *v1.Pod, node string) error { return s.RemoveNodeInfo(context.Background(), node) }),
		"add node": onNode(func(s snapshot, _ *v1.Pod, node string) error {
			return s.AddNodeInfo(ca.NewNodeInfo(zonedNode(node), []*resourcev1.ResourceSlice{tu.Devices(node, 1)}))
		}),
		"search by name":  m.searchByName,
		"search anywhere": m.searchAnywhere,
		"reload":          m.changeAndReload,
	}
}

func (m *machine) searchByName(t *rapid.T) {
	pod := m.pod(t)
	m.agree(t, func(s snapshot) string { return placed(s.SchedulePodOnAnyNodeMatching(pod, byName())) })
}

// searchAnywhere lets ours choose. The peer must find the same node good, or none.
func (m *machine) searchAnywhere(t *rapid.T) {
	pod, refused, chosen := m.pod(t), m.node(t), ""
	m.agree(t, func(s snapshot) string {
		node, err := s.SchedulePodOnAnyNodeMatching(pod, clustersnapshot.SchedulingOptions{IsNodeAcceptable: func(node *ca.NodeInfo) bool {
			return node.Node().Name != refused && (chosen == "" || node.Node().Name == chosen)
		}})
		chosen = node
		return placed(node, err)
	})
}

// changeAndReload replaces an object by an edited copy.
func (m *machine) changeAndReload(t *rapid.T) {
	i := rapid.IntRange(0, len(m.cluster)-1).Draw(t, "object")
	switch object := m.cluster[i].DeepCopyObject().(type) {
	case *v1.Node:
		if object.Labels["edited"] += "x"; len(object.Labels["edited"]) > 1 {
			object.Name = "n9" // its pods are left without a node
		}
		if !slices.ContainsFunc(peer.All[*v1.Node](m.cluster), func(node *v1.Node) bool { return node.Name == "n9" }) {
			m.cluster[i] = object
		}
	case *v1.Pod:
		object.Spec.NodeName, object.Labels["app"] = m.node(t), "plain"
		m.cluster[i] = object
	case *resourcev1.ResourceSlice:
		m.cluster[i] = tu.Devices(*object.Spec.NodeName, len(object.Spec.Devices)+1)
	}
	m.reload(t)
}

func TestRandomOperations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { t.Repeat(newMachine(t).actions()) })
}
