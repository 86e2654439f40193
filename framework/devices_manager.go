package framework

import (
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/dra"
)

// deviceManager is the snapshot's, narrowed to a view if one is set. It collects
// the allocations that Reserve signals, which are stored straight away.
type deviceManager struct {
	*dra.Manager
	fwk.ResourceClaimTracker
	view      *dra.View
	pod       *v1.Pod
	signalled []*resourcev1.ResourceClaim
}

func (m *deviceManager) ResourceClaims() fwk.ResourceClaimTracker { return m }
func (m *deviceManager) ResourceSlices() fwk.ResourceSliceLister  { return m }

func (m *deviceManager) ListWithDeviceTaintRules() ([]*resourcev1.ResourceSlice, error) {
	if m.view == nil {
		return m.Manager.ResourceSlices().ListWithDeviceTaintRules()
	}
	return m.view.Slices, nil
}

func (m *deviceManager) GatherAllocatedState() (*structured.AllocatedState, error) {
	if m.view == nil {
		return m.ResourceClaimTracker.GatherAllocatedState()
	}
	return m.view.Allocated, nil
}

func (m *deviceManager) ListAllAllocatedDevices() (sets.Set[structured.DeviceID], error) {
	state, err := m.GatherAllocatedState()
	if err != nil {
		return nil, err
	}
	return state.AllocatedDevices, nil
}

// List is called only to find the pod's own claim for extended resources.
func (m *deviceManager) List() ([]*resourcev1.ResourceClaim, error) {
	if m.view == nil {
		return m.ResourceClaimTracker.List()
	}
	return m.ClaimsOwnedBy(m.pod.UID), nil
}

func (m *deviceManager) SignalClaimPendingAllocation(_ types.UID, claim *resourcev1.ResourceClaim) error {
	m.signalled = append(m.signalled, claim)
	return nil
}
