package dra_test

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func holding(name, node string, devices ...string) *resourcev1.ResourceClaim {
	return tu.Allocate(tu.DeviceClaim(name, "gpu", 1), tu.Pod(name, tu.On(node)), devices...)
}

// wantAllocated checks the whole cluster's account and that of node a.
func wantAllocated(t *testing.T, snap *snapshot.Snapshot, want int) {
	t.Helper()
	all, err := snap.ResourceClaims().ListAllAllocatedDevices()
	tu.Must(t, err)
	if seen := snap.DRA().View("a").Allocated.AllocatedDevices; all.Len() != want || seen.Len() != want {
		t.Errorf("%d devices are allocated, and %d in the node's view, want %d", all.Len(), seen.Len(), want)
	}
}

func TestDeviceIsHeldUntilItsLastClaimGoes(t *testing.T) {
	observer := holding("observer", "a", "gpu-1")
	observer.Status.Allocation.Devices.Results[0].AdminAccess = new(true)
	snap := tu.Snapshot(t, tu.Devices("a", 2), holding("x", "a", "gpu-0"), holding("y", "a", "gpu-0"), observer)
	wantAllocated(t, snap, 1)
	tu.Must(t, snap.Remove(holding("x", "a")))
	wantAllocated(t, snap, 1)
	tu.Must(t, snap.Remove(holding("y", "a")))
	wantAllocated(t, snap, 0)
}

func TestPendingAllocationsForkAndClone(t *testing.T) {
	claim := holding("x", "a", "gpu-0")
	snap := tu.Snapshot(t, tu.Devices("a", 2), tu.DeviceClaim("x", "gpu", 1))
	wantAllocated(t, snap, 0)
	fork := snap.Fork()
	tu.Must(t, snap.ResourceClaims().SignalClaimPendingAllocation(claim.UID, claim))
	tu.Must(t, snap.ResourceClaims().SignalClaimPendingAllocation(claim.UID, claim))
	wantAllocated(t, snap, 1)
	clone := snap.Clone()
	tu.Must(t, fork.Revert())
	wantAllocated(t, snap, 0)

	claims := clone.ResourceClaims()
	if claims.MaybeRemoveClaimPendingAllocation(claim.UID, false) || claims.GetPendingAllocation(claim.UID) == nil {
		t.Error("the allocation went with the first of its two pods")
	}
	wantAllocated(t, clone, 1)
	if !claims.MaybeRemoveClaimPendingAllocation(claim.UID, false) {
		t.Error("the allocation outlived its pods")
	}
	wantAllocated(t, clone, 0)
}

func TestAssumedClaimCanBeRestored(t *testing.T) {
	snap := tu.Snapshot(t, tu.Devices("a", 2), tu.DeviceClaim("x", "gpu", 1))
	claims := snap.ResourceClaims()
	tu.Must(t, claims.AssumeClaimAfterAPICall(holding("x", "a", "gpu-0")))
	tu.Must(t, claims.AssumeClaimAfterAPICall(holding("x", "a", "gpu-0", "gpu-1")))
	wantAllocated(t, snap, 2)
	claims.AssumedClaimRestore("default", "x")
	wantAllocated(t, snap, 0)
}

func TestViewHasWholePoolsAndChangesOnlyWithThem(t *testing.T) {
	far := tu.Devices("b", 1)
	far.Name, far.Spec.Pool.Name = "far", "a"
	snap := tu.Snapshot(t, tu.Devices("a", 1), far, tu.Devices("c", 1))
	view := snap.DRA().View("a")
	if len(view.Slices) != 2 {
		t.Errorf("the view has %d slices, want both of the pool", len(view.Slices))
	}
	tu.Must(t, snap.Add(holding("x", "c", "gpu-0")))
	if snap.DRA().View("a") != view {
		t.Error("a claim in another pool changed the view")
	}
	tu.Must(t, snap.Remove(far))
	if got := snap.DRA().View("a").Slices; len(got) != 1 {
		t.Errorf("the view has %d slices after one of two went", len(got))
	}
}

func TestNewestClassBacksAnExtendedResource(t *testing.T) {
	class := func(name string, created int64) *resourcev1.DeviceClass {
		c := tu.DeviceClass(name)
		c.CreationTimestamp, c.Spec.ExtendedResourceName = metav1.NewTime(time.Unix(created, 0)), new("example.com/gpu")
		return c
	}
	snap := tu.Snapshot(t, class("old", 1), class("b", 2))
	want := func(resource v1.ResourceName, name string) {
		t.Helper()
		if got := snap.DeviceClassResolver().GetDeviceClass(resource); got == nil || got.Name != name {
			t.Errorf("%s is backed by %v, want %s", resource, got, name)
		}
	}
	want("example.com/gpu", "b")
	fork := snap.Fork()
	tu.Must(t, snap.Add(class("a", 2)))
	want("example.com/gpu", "a")
	want(v1.ResourceName(resourcev1.ResourceDeviceClassPrefix+"old"), "old")
	tu.Must(t, fork.Revert())
	want("example.com/gpu", "b")
}

func TestConsumedCapacityIsGivenBack(t *testing.T) {
	claim := holding("x", "a", "gpu-0")
	result := &claim.Status.Allocation.Devices.Results[0]
	result.ShareID, result.ConsumedCapacity = new(claim.UID), map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse("1Gi")}
	snap := tu.Snapshot(t, claim)
	for _, want := range []int{1, 0} {
		state, err := snap.ResourceClaims().GatherAllocatedState()
		tu.Must(t, err)
		if len(state.AllocatedDevices) != 0 || len(state.AllocatedSharedDeviceIDs) != want || len(state.AggregatedCapacity) != want {
			t.Errorf("state = %+v, want %d shares and no whole device", state, want)
		}
		tu.Must(t, snap.Sync())
	}
}

func TestRuleWithNoSelectorTaintsNothingAndAnEmptyOneEverything(t *testing.T) {
	for want, selector := range []*resourcev1.DeviceTaintSelector{nil, {}} {
		rule := tu.DeviceTaintRule("rule", "")
		rule.Spec.DeviceSelector = selector
		if got := tu.Snapshot(t, tu.Devices("a", 1), rule).DRA().View("a").Slices[0].Spec.Devices[0].Taints; len(got) != want {
			t.Errorf("selector %v gives the taints %v, want %d", selector, got, want)
		}
	}
}
