package autoscaler_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	fwk "k8s.io/kube-scheduler/framework"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	drautils "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/utils"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler"
	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	tu "github.com/kube-whatif/whatif/testutils"
)

type (
	snapshot = clustersnapshot.ClusterSnapshot
	objects  = []runtime.Object
)

var anywhere clustersnapshot.SchedulingOptions

func newFactory(objects ...runtime.Object) informers.SharedInformerFactory {
	return informers.NewSharedInformerFactory(fake.NewSimpleClientset(objects...), 0)
}

func start(t *testing.T, factory informers.SharedInformerFactory) {
	t.Helper()
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
	tu.Must(t, factory.WaitForCacheSyncWithContext(t.Context()).AsError())
}

// newOurs returns our snapshot of objects, on a factory that is never started.
func newOurs(t tu.T, objects ...runtime.Object) *autoscaler.ClusterSnapshot {
	t.Helper()
	snap, err := autoscaler.NewClusterSnapshot(t.Context(), newFactory())
	tu.Must(t, err)
	load(t, snap, objects...)
	return snap
}

func load(t tu.T, snap snapshot, objects ...runtime.Object) {
	t.Helper()
	tu.Must(t, peer.StateOf(objects).Load(t.Context(), snap))
}

// A pair is our snapshot and the peer's, of one cluster.
type pair struct{ ours, theirs snapshot }

// newPair also serves the objects through running informers.
func newPair(t *testing.T, objects ...runtime.Object) pair {
	t.Helper()
	factory := newFactory(objects...)
	p := emptyPair(t, factory, len(peer.All[*storagev1.CSINode](objects)) > 0)
	start(t, factory)
	load(t, p.ours, objects...)
	load(t, p.theirs, objects...)
	return p
}

func emptyPair(t tu.T, factory informers.SharedInformerFactory, csiAware bool) pair {
	t.Helper()
	ours, err := autoscaler.NewClusterSnapshot(t.Context(), factory)
	tu.Must(t, err)
	theirs, err := peer.NewSnapshot(t.Context(), factory, 1, csiAware)
	tu.Must(t, err)
	return pair{ours, theirs}
}

// agree does the same to both, and fails unless the outcomes and the contents
// are equal. It returns the outcome.
func (p pair) agree(t tu.T, do func(snapshot) string) string {
	t.Helper()
	ours, theirs := do(p.ours), do(p.theirs)
	if ours != theirs {
		t.Fatalf("outcomes differ\n  ours: %s\ntheirs: %s", ours, theirs)
	}
	if diff := cmp.Diff(contents(t, p.theirs), contents(t, p.ours)); diff != "" {
		t.Fatalf("after %q, contents differ (-theirs +ours):\n%s", ours, diff)
	}
	return ours
}

// outcome is all that the contract says about an error.
func outcome(err error) string {
	failure, scheduling := errors.AsType[clustersnapshot.SchedulingError](err)
	switch {
	case err == nil:
		return "ok"
	case scheduling:
		return fmt.Sprintf("type %d, plugin %q, reasons %q: %v", failure.Type(), failure.FailingPredicateName(), failure.Reasons(), err)
	case errors.Is(err, clustersnapshot.ErrNodeNotFound):
		return "no such node"
	}
	return "error"
}

func placed(node string, err clustersnapshot.SchedulingError) string {
	if err != nil {
		return outcome(err)
	}
	return "on " + node
}

// contents describes everything that can be read from a snapshot, in sorted lines.
func contents(t tu.T, snap snapshot) (lines []string) {
	t.Helper()
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	nodes, err := snap.ListNodeInfos()
	tu.Must(t, err)
	for _, node := range nodes {
		name := node.Node().Name
		say("node %s %v: requested %v, ports %v, CSINode %t", name, node.Node().Labels, *node.Requested, node.UsedPorts, node.CSINode != nil)
		for _, slice := range node.LocalResourceSlices {
			say("node %s: slice %s of %d", name, slice.Name, len(slice.Spec.Devices))
		}
		for _, pod := range node.Pods() {
			say("node %s: pod %s at %p", name, pod.Name, pod.Pod)
			for _, claim := range pod.NeededResourceClaims {
				say("node %s: pod %s needs %s", name, pod.Name, claim.Name)
			}
		}
	}
	lister := snap.NodeInfos()
	for i, list := range []func() ([]fwk.NodeInfo, error){
		lister.List, lister.HavePodsWithAffinityList,
		lister.HavePodsWithRequiredAntiAffinityList, lister.HavePodsWithRequiredNonHostScopedAntiAffinityList,
	} {
		infos, err := list()
		tu.Must(t, err)
		for _, info := range infos {
			say("list %d has %s", i, info.(*ca.NodeInfo).Node().Name)
		}
	}
	for _, dra := range []fwk.SharedDRAManager{snap, snap.DraSnapshot()} {
		claims, err := dra.ResourceClaims().List()
		tu.Must(t, err)
		for _, claim := range claims {
			say("claim %s holds %v for %v", claim.Name, devicesOf(claim), claim.Status.ReservedFor)
		}
		resourceSlices, err := dra.ResourceSlices().ListWithDeviceTaintRules()
		tu.Must(t, err)
		classes, err := dra.DeviceClasses().List()
		tu.Must(t, err)
		say("%d slices, %d classes", len(resourceSlices), len(classes))
	}
	for _, csi := range []fwk.CSIManager{snap, snap.CsiSnapshot()} {
		csiNodes, err := csi.CSINodes().List()
		tu.Must(t, err)
		say("%d CSINodes", len(csiNodes))
	}
	say("data is mounted: %t", snap.StorageInfos().IsPVCUsedByPods("default/data"))
	slices.Sort(lines)
	return lines
}

func devicesOf(claim *resourcev1.ResourceClaim) (devices []string) {
	if claim.Status.Allocation != nil {
		for _, result := range claim.Status.Allocation.Devices.Results {
			devices = append(devices, result.Pool+"/"+result.Device)
		}
	}
	return devices
}

// ownedClaim returns a claim for one GPU that is named after its pod.
func ownedClaim(pod *v1.Pod) *resourcev1.ResourceClaim {
	claim := tu.DeviceClaim(pod.Name, tu.GPUClass, 1)
	claim.OwnerReferences = []metav1.OwnerReference{drautils.PodClaimOwnerReference(pod)}
	return claim
}

// byName orders a search by node name.
func byName() clustersnapshot.SchedulingOptions {
	return clustersnapshot.SchedulingOptions{NodeOrdering: clustersnapshot.NewPriorityNodeOrderMapping(func(a, b *ca.NodeInfo) bool {
		return a.Node().Name < b.Node().Name
	})}
}

func want[T any](t tu.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
