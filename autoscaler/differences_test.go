package autoscaler_test

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	drasnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/snapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	tu "github.com/kube-whatif/whatif/testutils"
)

// The tests in this file pin both answers, so that they fail when the peer is fixed.
func differ[T any](t *testing.T, p pair, ask func(snapshot) T, ours, theirs T) {
	t.Helper()
	want(t, "ours", ask(p.ours), ours)
	want(t, "the peer", ask(p.theirs), theirs)
}

// fits schedules a pod on node a.
func fits(pod *v1.Pod) func(snapshot) bool {
	return func(s snapshot) bool { return s.SchedulePod(pod, "a") == nil }
}

func oneGPU(more ...runtime.Object) objects {
	return append(more, tu.Node("a"), tu.Devices("a", 1), tu.DeviceClass(tu.GPUClass), tu.DeviceClaim("train", tu.GPUClass, 1))
}

func TestTaintedDeviceIsNotHandedOut(t *testing.T) {
	p := newPair(t, oneGPU(tu.DeviceTaintRule("broken", "a"))...)
	differ(t, p, fits(tu.Pod("train", tu.Claims("train"))), false, true)
}

func TestAdminAccessLeavesTheDeviceFree(t *testing.T) {
	monitor := tu.Pod("monitor", tu.On("a"), tu.Claims("monitor"))
	claim := tu.Allocate(tu.DeviceClaim("monitor", tu.GPUClass, 1), monitor, "gpu-0")
	claim.Spec.Devices.Requests[0].Exactly.AdminAccess, claim.Status.Allocation.Devices.Results[0].AdminAccess = new(true), new(true)
	differ(t, newPair(t, oneGPU(monitor, claim)...), fits(tu.Pod("train", tu.Claims("train"))), true, false)
}

func extendedGPUs() *resourcev1.DeviceClass {
	class := tu.DeviceClass(tu.GPUClass)
	class.Spec.ExtendedResourceName = new("example.com/gpu")
	return class
}

func TestExtendedResourcesUseUpDevices(t *testing.T) {
	pods := tu.Pods("train", 16, tu.Requests("example.com/gpu=1"))
	for name, pods := range map[string][]*v1.Pod{"16 pods": pods, "one pod 16 times": slices.Repeat(pods[:1], 16)} {
		t.Run(name, func(t *testing.T) {
			template := ca.NewNodeInfo(tu.Node("template"), []*resourcev1.ResourceSlice{tu.Devices("template", 2)})
			differ(t, newPair(t, extendedGPUs()), func(s snapshot) string {
				nodes, placed := peer.Estimate(t.Context(), s, template, false, pods)
				return fmt.Sprintf("%d pods on %d", placed, nodes)
			}, "16 pods on 8", "16 pods on 1")
		})
	}
}

func oneLocalVolume() objects {
	return objects{
		tu.StaticStorageClass("local"), tu.Volume("disk", "local", "1Gi", tu.NodesWith(v1.LabelHostname, "a")),
		tu.VolumeClaim("first", "local", "1Gi"), tu.VolumeClaim("second", "local", "1Gi"),
	}
}

func TestTwoPodsCannotTakeOneVolume(t *testing.T) {
	differ(t, newPair(t, append(oneLocalVolume(), tu.Node("a"))...), func(s snapshot) bool {
		tu.Must(t, s.SchedulePod(tu.Pod("first", tu.Mounts("first")), "a"))
		return fits(tu.Pod("second", tu.Mounts("second")))(s)
	}, false, true)
}

func TestRevertFreesVolumes(t *testing.T) {
	differ(t, newPair(t, oneGPU(oneLocalVolume()...)...), func(s snapshot) bool {
		s.Fork()
		// The peer reserves only for a pod with a ResourceClaim.
		tu.Must(t, s.SchedulePod(tu.Pod("first", tu.Mounts("first"), tu.Claims("train")), "a"))
		s.Revert()
		return fits(tu.Pod("second", tu.Mounts("second")))(s)
	}, true, false)
}

func TestToleratedCordonIsNoObstacle(t *testing.T) {
	differ(t, newPair(t, tu.Node("a", tu.Cordoned())), func(s snapshot) [2]string {
		tolerant, _ := s.SchedulePodOnAnyNodeMatching(tu.Pod("agent", tu.Tolerates(v1.TaintNodeUnschedulable)), anywhere)
		other, _ := s.SchedulePodOnAnyNodeMatching(tu.Pod("web"), anywhere)
		return [2]string{tolerant, other}
	}, [2]string{"a", ""}, [2]string{"", ""})
}

func TestUnschedulePodLeavesTheCallersClaimAlone(t *testing.T) {
	differ(t, newPair(t), func(s snapshot) []string {
		pod := tu.Pod("train", tu.On("a"), tu.Claims("train"))
		claim := tu.Allocate(ownedClaim(pod), pod, "gpu-0")
		dra := drasnapshot.NewSnapshot(map[drasnapshot.ResourceClaimId]*resourcev1.ResourceClaim{drasnapshot.GetClaimId(claim): claim}, nil, nil, nil)
		tu.Must(t, s.SetClusterState(t.Context(), []*v1.Node{tu.Node("a")}, []*v1.Pod{pod}, dra, nil))
		tu.Must(t, s.UnschedulePod("default", "train", "a"))
		return devicesOf(claim)
	}, []string{"a/gpu-0"}, nil)
}

func TestFailedAddNodeInfoLeavesNothing(t *testing.T) {
	differ(t, newPair(t), func(s snapshot) int {
		pod := tu.Pod("agent", tu.On("a"), tu.Claims("agent"))
		unallocated := ca.NewPodInfo(pod, []*resourcev1.ResourceClaim{ownedClaim(pod)})
		want(t, "AddNodeInfo", outcome(s.AddNodeInfo(ca.NewNodeInfo(tu.Node("a"), []*resourcev1.ResourceSlice{tu.Devices("a", 1)}, unallocated))), "error")
		left, err := s.ResourceSlices().ListWithDeviceTaintRules()
		tu.Must(t, err)
		return len(left)
	}, 0, 1)
}

func TestClaimThatIsNotNeededIsSkipped(t *testing.T) {
	pod := tu.Pod("train", tu.On("a"))
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("gpu")}}
	pod.Status.ResourceClaimStatuses = []v1.PodResourceClaimStatus{{Name: "gpu"}}
	differ(t, newPair(t), func(s snapshot) string {
		return outcome(peer.StateOf(objects{tu.Node("a"), pod}).Load(t.Context(), s))
	}, "ok", "error")
}

func TestNodeWithoutCSINodeIsLoaded(t *testing.T) {
	differ(t, emptyPair(t, newFactory(), true), func(s snapshot) string {
		return outcome(peer.StateOf(objects{tu.Node("a"), tu.CSINode("a", 1), tu.Node("b")}).Load(t.Context(), s))
	}, "ok", "error")
}
