package dra

import (
	"fmt"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"

	"github.com/kube-whatif/whatif/internal/cow"
	"github.com/kube-whatif/whatif/internal/store"
)

// pendingClaim is an allocation that Reserve chose and nobody has stored yet.
type pendingClaim struct {
	claim   *resourcev1.ResourceClaim
	sharers int
}

// assumedClaim remembers what AssumedClaimRestore goes back to.
type assumedClaim struct{ before, after store.Object }

var claimsByOwner = store.NewIndex(func(claim *resourcev1.ResourceClaim) (owners []string) {
	for _, owner := range claim.OwnerReferences {
		owners = append(owners, string(owner.UID))
	}
	return owners
})

// ClaimsOwnedBy returns the claims that have an owner with this UID.
func (m *Manager) ClaimsOwnedBy(owner types.UID) []*resourcev1.ResourceClaim {
	return claimsByOwner.Find(m.store, string(owner))
}

// countClaim follows a claim, stored or pending, as it comes or goes.
func (m *Manager) countClaim(claim *resourcev1.ResourceClaim, delta int) {
	if m.allocated != nil {
		m.allocated.count(claim, delta)
	}
	if len(m.views) > 0 {
		for _, pool := range poolsOfClaim(claim) {
			m.dropViews(pool)
		}
	}
}

// ledgerOf returns what claims, and all pending ones, hold.
func (m *Manager) ledgerOf(claims []*resourcev1.ResourceClaim) *ledger {
	sum := newLedger(m.consumable)
	for _, claim := range claims {
		sum.count(claim, +1)
	}
	for _, pending := range m.pending.All() {
		sum.count(pending.claim, +1)
	}
	return sum
}

func (m *Manager) setPending(uid types.UID, after pendingClaim) {
	set := func(from, to pendingClaim) {
		if from.sharers > 0 {
			m.countClaim(from.claim, -1)
			m.pending.Delete(uid)
		}
		if to.sharers > 0 {
			m.countClaim(to.claim, +1)
			m.pending.Set(uid, to)
		}
	}
	before, _ := m.pending.Get(uid)
	set(before, after)
	m.store.OnRollback(func() { set(after, before) })
}

type claimTracker struct{ *Manager }

func (t claimTracker) List() ([]*resourcev1.ResourceClaim, error) {
	return store.List[*resourcev1.ResourceClaim](t.store), nil
}

func (t claimTracker) Get(namespace, name string) (*resourcev1.ResourceClaim, error) {
	if claim := store.Get[*resourcev1.ResourceClaim](t.store, namespace, name); claim != nil {
		return claim, nil
	}
	// The scheduler's own error, because its text ends up in the pod's message.
	return nil, &assumecache.NotFoundError{TypeName: "ResourceClaim", ObjectKey: namespace + "/" + name}
}

func (t claimTracker) GatherAllocatedState() (*structured.AllocatedState, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.allocated == nil {
		t.allocated = t.ledgerOf(store.List[*resourcev1.ResourceClaim](t.store))
	}
	return &t.allocated.AllocatedState, nil
}

func (t claimTracker) ListAllAllocatedDevices() (sets.Set[structured.DeviceID], error) {
	state, err := t.GatherAllocatedState()
	return state.AllocatedDevices, err
}

func (t claimTracker) SignalClaimPendingAllocation(uid types.UID, claim *resourcev1.ResourceClaim) error {
	pending, found := t.pending.Get(uid)
	if !found {
		stored := store.Get[*resourcev1.ResourceClaim](t.store, claim.Namespace, claim.Name)
		if stored != nil && stored.UID == uid && stored.Status.Allocation != nil {
			return nil
		}
		pending.claim = claim
	}
	pending.sharers++
	t.setPending(uid, pending)
	return nil
}

func (t claimTracker) GetPendingAllocation(uid types.UID) *resourcev1.AllocationResult {
	if pending, found := t.pending.Get(uid); found {
		return pending.claim.Status.Allocation
	}
	return nil
}

func (t claimTracker) MaybeRemoveClaimPendingAllocation(uid types.UID, force bool) (deleted bool) {
	pending, found := t.pending.Get(uid)
	if !found {
		return false
	}
	if pending.sharers--; force {
		pending.sharers = 0
	}
	t.setPending(uid, pending)
	return pending.sharers == 0
}

func (t claimTracker) AssumeClaimAfterAPICall(claim *resourcev1.ResourceClaim) error {
	if claim.Name == "" {
		return fmt.Errorf("assume a ResourceClaim in namespace %q: it has no name", claim.Namespace)
	}
	id := store.IDOf(claim)
	assumed := assumedClaim{before: t.store.Set(id, claim), after: claim}
	if earlier, found := t.assumed.Get(id.Key); found && earlier.after == assumed.before {
		assumed.before = earlier.before
	}
	setUndoably(t.store, &t.assumed, id.Key, assumed)
	return nil
}

func (t claimTracker) AssumedClaimRestore(namespace, name string) {
	id := store.KindFor[*resourcev1.ResourceClaim]().ID(namespace, name)
	if assumed, found := t.assumed.Get(id.Key); found && t.store.Lookup(id) == assumed.after {
		t.store.Set(id, assumed.before)
	}
	setUndoably(t.store, &t.assumed, id.Key, assumedClaim{})
}

// setUndoably stores a value, or deletes the key for a zero value.
func setUndoably[K, V comparable](s *store.Store, m *cow.Map[K, V], key K, value V) {
	set := func(value V) {
		if value == *new(V) {
			m.Delete(key)
		} else {
			m.Set(key, value)
		}
	}
	before, _ := m.Get(key)
	set(value)
	s.OnRollback(func() { set(before) })
}
