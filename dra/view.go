package dra

import (
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/kube-whatif/whatif/internal/store"
)

// View is all that the allocator can read for one node: every slice of each
// pool that the node may reach, and what is allocated from those pools. Pools
// are whole because slices that the node cannot see still decide whether a
// pool is complete, and carry its shared counters.
//
// A View never changes, and stays the same pointer until its pools do.
type View struct {
	Slices    []*resourcev1.ResourceSlice // with taint rules applied
	Allocated *structured.AllocatedState
}

var claimsByPool = store.NewIndex(poolsOfClaim)

func poolsOfClaim(claim *resourcev1.ResourceClaim) (pools []string) {
	for _, result := range resultsOf(claim) {
		pools = append(pools, poolKey(result.Driver, result.Pool))
	}
	return slices.Compact(pools)
}

// View returns the view from a node.
func (m *Manager) View(node string) *View {
	m.mu.Lock()
	defer m.mu.Unlock()
	view := m.views[node]
	if view == nil && slicesByNode.Count(m.store, node) == 0 {
		node, view = shared, m.views[shared]
	}
	if view == nil {
		view = m.newView(node)
		m.views[node] = view
	}
	return view
}

func (m *Manager) newView(node string) *View {
	var pools []string
	for _, slice := range slicesByNode.Find(m.store, node, shared) {
		pools = append(pools, poolOfSlice(slice))
	}
	slices.Sort(pools)
	pools = slices.Compact(pools)
	return &View{
		Slices:    m.taintAll(slicesByPool.Find(m.store, pools...)),
		Allocated: &m.ledgerOf(claimsByPool.Find(m.store, pools...)).AllocatedState,
	}
}

func (m *Manager) dropViews(pool string) {
	if len(m.views) > 0 {
		slicesByPool.Any(m.store, pool, func(slice *resourcev1.ResourceSlice) (done bool) {
			m.dropViewsOf(slice)
			return len(m.views) == 0
		})
	}
}

func (m *Manager) dropViewsOf(slice *resourcev1.ResourceSlice) {
	if node := nodeOf(slice); node == shared {
		clear(m.views)
	} else {
		delete(m.views, node)
	}
}
