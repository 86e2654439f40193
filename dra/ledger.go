package dra

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"
)

// A ledger sums what claims hold. It counts references, because in an untidy
// cluster two claims can hold one device.
type ledger struct {
	structured.AllocatedState
	consumable bool
	devices    map[structured.DeviceID]int
	shares     map[structured.SharedDeviceID]int
}

func newLedger(consumable bool) *ledger {
	return &ledger{
		AllocatedState: structured.AllocatedState{
			AllocatedDevices:         sets.New[structured.DeviceID](),
			AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
			AggregatedCapacity:       structured.NewConsumedCapacityCollection(),
		},
		consumable: consumable,
		devices:    map[structured.DeviceID]int{},
		shares:     map[structured.SharedDeviceID]int{},
	}
}

func (l *ledger) count(claim *resourcev1.ResourceClaim, delta int) {
	for _, result := range resultsOf(claim) {
		if ptr.Deref(result.AdminAccess, false) {
			continue // an observer leaves the device free for others
		}
		device := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
		if !l.consumable || result.ShareID == nil {
			reference(l.devices, l.AllocatedDevices, device, delta)
			continue
		}
		reference(l.shares, l.AllocatedSharedDeviceIDs, structured.MakeSharedDeviceID(device, result.ShareID), delta)
		if result.ConsumedCapacity == nil {
			continue
		}
		if consumed := structured.NewDeviceConsumedCapacity(device, result.ConsumedCapacity); delta > 0 {
			l.AggregatedCapacity.Insert(consumed)
		} else {
			l.AggregatedCapacity.Remove(consumed)
		}
	}
}

func reference[T comparable](counts map[T]int, set sets.Set[T], id T, delta int) {
	if counts[id] += delta; counts[id] > 0 {
		set.Insert(id)
		return
	}
	delete(counts, id)
	set.Delete(id)
}

func resultsOf(claim *resourcev1.ResourceClaim) []resourcev1.DeviceRequestAllocationResult {
	if claim.Status.Allocation == nil {
		return nil
	}
	return claim.Status.Allocation.Devices.Results
}
