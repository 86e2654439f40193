package autoscaler_test

import (
	"errors"
	"slices"
	"testing"

	"go.uber.org/goleak"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	schedulerconfig "k8s.io/kubernetes/pkg/scheduler/apis/config"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler"
	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	"github.com/kube-whatif/whatif/framework"
	tu "github.com/kube-whatif/whatif/testutils"
)

func nodeInfo(t *testing.T, snap snapshot, name string) *ca.NodeInfo {
	t.Helper()
	info, err := snap.GetNodeInfo(name)
	tu.Must(t, err)
	return info
}

// filler is enough unchanged pods that SetClusterState does not start afresh.
func filler(more ...runtime.Object) objects {
	return slices.Concat(more, objects{tu.Node("filler")}, tu.Objects(tu.Pods("filler", 100, tu.On("filler"))))
}

func TestReloadKeepsWhatIsUnchanged(t *testing.T) {
	cluster := filler(tu.Pod("web", tu.On("a")), tu.Node("a"))
	snap := newOurs(t, cluster...)
	before := nodeInfo(t, snap, "filler").Generation
	cluster[0] = tu.Pod("web", tu.On("a"), tu.Requests("cpu=1"))
	load(t, snap, cluster...)
	want(t, "generation of the unchanged node", nodeInfo(t, snap, "filler").Generation, before)
	want(t, "CPU of the changed node", nodeInfo(t, snap, "a").Requested.MilliCPU, 1000)
}

func TestReloadSeesEditedCopyOfNode(t *testing.T) {
	node := tu.Node("a")
	node.UID, node.ResourceVersion = "a", "1"
	snap, unready := newOurs(t, node), node.DeepCopy()
	unready.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionFalse}}
	load(t, snap, unready)
	want(t, "node", nodeInfo(t, snap, "a").Node(), unready)
}

func TestNeededClaimsAreCurrent(t *testing.T) {
	pod := tu.Pod("train", tu.On("a"), tu.Claims("train"))
	cluster := filler(tu.Allocate(ownedClaim(pod), pod, "gpu-0"), pod, tu.Node("a"), tu.Devices("a", 2), tu.DeviceClass(tu.GPUClass))
	snap := newOurs(t, cluster...)
	needed := func() []string { return devicesOf(nodeInfo(t, snap, "a").Pods()[0].NeededResourceClaims[0]) }

	cluster[0] = tu.Allocate(ownedClaim(pod), pod, "gpu-1")
	load(t, snap, cluster...)
	want(t, "after the claim alone changed", needed(), []string{"a/gpu-1"})

	tu.Must(t, snap.UnschedulePod("default", "train", "a"))
	tu.Must(t, snap.SchedulePod(pod, "a"))
	want(t, "after a new allocation", needed(), []string{"a/gpu-0"})
}

func TestFailedLoadChangesNothing(t *testing.T) {
	for name, bad := range map[string]objects{
		"a node twice":    {tu.Node("b"), tu.Node("b")},
		"a missing claim": {tu.Node("b"), tu.Pod("train", tu.On("b"), tu.Claims("none"))},
	} {
		snap := newOurs(t, tu.Node("a"))
		unforked := contents(t, snap)
		snap.Fork()
		tu.Must(t, snap.SchedulePod(tu.Pod("web"), "a"))
		forked := contents(t, snap)
		want(t, name, outcome(peer.StateOf(bad).Load(t.Context(), snap)), "error")
		want(t, name, contents(t, snap), forked)
		snap.Revert()
		want(t, name+", reverted", contents(t, snap), unforked)
	}
}

func TestNodeInfosNeverChange(t *testing.T) {
	snap, given := newOurs(t), ca.NewNodeInfo(tu.Node("a"), nil)
	tu.Must(t, snap.AddNodeInfo(given))
	got := nodeInfo(t, snap, "a")
	tu.Must(t, snap.SchedulePod(tu.Pod("web"), "a"))
	want(t, "pods given, got before and got now", []int{len(given.Pods()), len(got.Pods()), len(nodeInfo(t, snap, "a").Pods())}, []int{0, 0, 1})
}

func TestTemplateSlicesNeedNoNames(t *testing.T) {
	snap := newOurs(t)
	for _, node := range []string{"a", "b"} {
		local := []*resourcev1.ResourceSlice{tu.Devices(node, 1), tu.Devices(node, 1), tu.Devices(node, 1)}
		local[0].Name, local[1].Name, local[2].Name = "", "gpus", "gpus"
		tu.Must(t, snap.AddNodeInfo(ca.NewNodeInfo(tu.Node(node), local)))
		want(t, "slices of "+node, len(nodeInfo(t, snap, node).LocalResourceSlices), 3)
		want(t, "the caller's name", local[0].Name, "")
	}
	want(t, "another node's slice", outcome(snap.AddNodeInfo(ca.NewNodeInfo(tu.Node("c"), []*resourcev1.ResourceSlice{tu.Devices("d", 1)}))), "error")
}

func TestExtendedResourcesAreReleased(t *testing.T) {
	snap := newOurs(t, extendedGPUs(), tu.Node("a"), tu.Devices("a", 1))
	pods := tu.Pods("train", 2, tu.Requests("example.com/gpu=1"))
	tu.Must(t, snap.SchedulePod(pods[0], "a"))
	want(t, "a second pod fits", fits(pods[1])(snap), false)
	tu.Must(t, snap.UnschedulePod("default", pods[0].Name, "a"))
	want(t, "it fits once the first has gone", fits(pods[1])(snap), true)
}

func TestInformersAreReadOnEachLoad(t *testing.T) {
	factory := newFactory()
	snap, err := autoscaler.NewClusterSnapshot(t.Context(), factory)
	tu.Must(t, err)
	claim, volume := tu.VolumeClaim("data", "fast", "1Gi"), tu.Volume("disk", "fast", "1Gi", nil)
	tu.BindVolume(claim, volume)
	fitsAfterLoad := func() bool {
		load(t, snap, tu.Node("a"))
		return fits(tu.Pod("db", tu.Mounts("data")))(snap)
	}

	want(t, "with no claim", fitsAfterLoad(), false)
	tu.Must(t, factory.Core().V1().PersistentVolumeClaims().Informer().GetStore().Add(claim))
	tu.Must(t, factory.Core().V1().PersistentVolumes().Informer().GetStore().Add(volume))
	want(t, "with a claim", fitsAfterLoad(), true)
	tu.Must(t, factory.Storage().V1().CSINodes().Informer().GetStore().Add(tu.CSINode("a", 0)))
	want(t, "with no room for a volume", fitsAfterLoad(), false)
	want(t, "the NodeInfo has the informer's CSINode", nodeInfo(t, snap, "a").CSINode != nil, false)
}

func TestWithoutDeviceTaintRules(t *testing.T) {
	lists := func(options ...autoscaler.Option) bool {
		client := fake.NewSimpleClientset()
		factory := informers.NewSharedInformerFactory(client, 0)
		_, err := autoscaler.NewClusterSnapshot(t.Context(), factory, options...)
		tu.Must(t, err)
		start(t, factory)
		for _, action := range client.Actions() {
			if action.Matches("list", "devicetaintrules") {
				return true
			}
		}
		return false
	}
	want(t, "by default", lists(), true)
	want(t, "without", lists(autoscaler.WithoutDeviceTaintRules()), false)
}

func TestWithSchedulerConfig(t *testing.T) {
	config, err := framework.ParseConfig([]byte(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles: [{plugins: {multiPoint: {disabled: [{name: TaintToleration}]}}}]`))
	tu.Must(t, err)
	for config, wantFit := range map[*framework.Config]bool{config: true, nil: false} {
		snap, err := autoscaler.NewClusterSnapshot(t.Context(), newFactory(), autoscaler.WithSchedulerConfig(config))
		tu.Must(t, err)
		load(t, snap, tu.Node("a", tu.Taint("gpu", v1.TaintEffectNoSchedule)))
		want(t, "fits on a tainted node", fits(tu.Pod("web"))(snap), wantFit)
	}

	config.Extenders = append(config.Extenders, schedulerconfig.Extender{URLPrefix: "https://extender.example"})
	_, err = autoscaler.NewClusterSnapshot(t.Context(), newFactory(), autoscaler.WithSchedulerConfig(config))
	want(t, "extenders are refused", errors.Is(err, framework.ErrExtenders), true)
}

func TestStartsNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	tu.Must(t, newOurs(t, oneGPU()...).SchedulePod(tu.Pod("train", tu.Claims("train")), "a"))
}
