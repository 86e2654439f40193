// Package dra is the scheduler's view of dynamic resource allocation in a
// snapshot: claims, slices, device classes and taint rules.
//
// Get a Manager from Snapshot.DRA. The objects themselves are added to and
// removed from the snapshot, and fork with it.
package dra

import (
	"sync"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/internal/cow"
	"github.com/kube-whatif/whatif/internal/store"
)

// Manager implements the scheduler's SharedDRAManager. The slices and sets that
// it returns are shared: do not edit them, or use them after the next write.
// Reads may run concurrently with each other, but not with a write to the snapshot.
type Manager struct {
	store      *store.Store
	taintRules bool // the DRADeviceTaintRules gate
	consumable bool // the DRAConsumableCapacity gate
	pending    cow.Map[types.UID, pendingClaim]
	assumed    cow.Map[store.Key, assumedClaim]

	mu        sync.Mutex // guards what follows, all of it built on first use
	allocated *ledger
	slices    []*resourcev1.ResourceSlice
	tainted   map[*resourcev1.ResourceSlice]*resourcev1.ResourceSlice
	views     map[string]*View
	resolver  *extendedresourcecache.ExtendedResourceCache
}

var _ fwk.SharedDRAManager = (*Manager)(nil)

// New returns the manager of the objects in s. It is for package snapshot.
func New(s *store.Store) *Manager {
	m := &Manager{
		store:      s,
		taintRules: utilfeature.DefaultFeatureGate.Enabled(features.DRADeviceTaintRules),
		consumable: utilfeature.DefaultFeatureGate.Enabled(features.DRAConsumableCapacity),
		tainted:    map[*resourcev1.ResourceSlice]*resourcev1.ResourceSlice{},
		views:      map[string]*View{},
	}
	s.Watch(func(before, after store.Object) {
		m.changed(before, -1)
		m.changed(after, +1)
	})
	return m
}

// Clone returns the manager of s, which is a clone of this manager's store. It is
// for package snapshot.
func (m *Manager) Clone(s *store.Store) *Manager {
	clone := New(s)
	clone.pending, clone.assumed = m.pending.Clone(), m.assumed.Clone()
	return clone
}

func (m *Manager) changed(object store.Object, delta int) {
	switch object := object.(type) {
	case *resourcev1.ResourceClaim:
		m.countClaim(object, delta)
	case *resourcev1.ResourceSlice:
		m.slices = nil
		delete(m.tainted, object)
		m.dropViewsOf(object)
		m.dropViews(poolOfSlice(object))
	case *resourcev1.DeviceTaintRule:
		m.slices = nil
		clear(m.tainted)
		clear(m.views)
	case *resourcev1.DeviceClass:
		m.resolver = nil
	}
}

// ResourceClaims returns the claims and the devices that they hold.
func (m *Manager) ResourceClaims() fwk.ResourceClaimTracker { return claimTracker{m} }

// ResourceSlices returns the slices.
func (m *Manager) ResourceSlices() fwk.ResourceSliceLister { return sliceLister{m} }

// DeviceClasses returns the device classes.
func (m *Manager) DeviceClasses() fwk.DeviceClassLister { return classLister{m} }

// DeviceClassResolver maps extended resources to the classes that back them.
func (m *Manager) DeviceClassResolver() fwk.DeviceClassResolver { return classLister{m} }
