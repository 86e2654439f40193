package dra

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/store"
)

// shared is the node name of a slice that belongs to no single node.
const shared = ""

var (
	slicesByNode = store.NewIndex(func(s *resourcev1.ResourceSlice) []string { return []string{nodeOf(s)} })
	slicesByPool = store.NewIndex(func(s *resourcev1.ResourceSlice) []string { return []string{poolOfSlice(s)} })
	ruleKind     = store.KindFor[*resourcev1.DeviceTaintRule]()
)

func nodeOf(slice *resourcev1.ResourceSlice) string { return ptr.Deref(slice.Spec.NodeName, shared) }

func poolOfSlice(slice *resourcev1.ResourceSlice) string {
	return poolKey(slice.Spec.Driver, slice.Spec.Pool.Name)
}

func poolKey(driver, pool string) string { return driver + "/" + pool }

// SlicesOf returns the slices that name a node, as they are stored.
func (m *Manager) SlicesOf(node string) []*resourcev1.ResourceSlice {
	return slicesByNode.Find(m.store, node)
}

type sliceLister struct{ *Manager }

func (l sliceLister) ListWithDeviceTaintRules() ([]*resourcev1.ResourceSlice, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.slices == nil {
		l.slices = l.taintAll(store.List[*resourcev1.ResourceSlice](l.store))
	}
	return l.slices, nil
}

// taintAll replaces each slice with what the rules make of it.
func (m *Manager) taintAll(slices []*resourcev1.ResourceSlice) []*resourcev1.ResourceSlice {
	if !m.taintRules || m.store.Len(ruleKind) == 0 {
		return slices
	}
	for i, slice := range slices {
		if m.tainted[slice] == nil {
			m.tainted[slice] = taint(slice, m.store.Sorted(ruleKind))
		}
		slices[i] = m.tainted[slice]
	}
	return slices
}

func taint(slice *resourcev1.ResourceSlice, rules []store.Object) *resourcev1.ResourceSlice {
	tainted := slice
	for _, object := range rules {
		rule := object.(*resourcev1.DeviceTaintRule)
		for i := range slice.Spec.Devices {
			if !Selects(rule, slice, slice.Spec.Devices[i].Name) {
				continue
			}
			if tainted == slice {
				tainted = slice.DeepCopy()
			}
			device := &tainted.Spec.Devices[i]
			device.Taints = append(device.Taints, rule.Spec.Taint)
		}
	}
	return tainted
}

// Selects reports whether a rule taints the named device of a slice.
func Selects(rule *resourcev1.DeviceTaintRule, slice *resourcev1.ResourceSlice, device string) bool {
	selector := rule.Spec.DeviceSelector
	allows := func(want *string, have string) bool { return want == nil || *want == have }
	return selector != nil &&
		allows(selector.Driver, slice.Spec.Driver) &&
		allows(selector.Pool, slice.Spec.Pool.Name) &&
		allows(selector.Device, device)
}
