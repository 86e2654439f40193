package ask

import (
	"cmp"
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/snapshot"
)

// Nodes returns how full each node is before and after what was last answered.
func (s *Session) Nodes() ([]report.NodeUse, error) {
	after := s.snap.Clone()
	if err := after.Apply(s.plan); err != nil {
		return nil, err
	}
	names := sets.New[string]()
	for _, snap := range []*snapshot.Snapshot{s.before, after} {
		for _, info := range snap.Nodes() {
			names.Insert(info.Node().Name)
		}
	}
	groups := newGroupFinder(s.groups, s.in.GroupBy)
	return convert(sets.List(names), func(name string) report.NodeUse {
		was, is := s.before.Node(name), after.Node(name)
		node := cmp.Or(is, was).Node()
		group, isNew := s.newNodeGroups[name]
		if !isNew {
			group = groups.name(node)
		}
		use := report.NodeUse{
			Name:        name,
			Zone:        cmp.Or(node.Labels[v1.LabelTopologyZone], node.Labels[v1.LabelFailureDomainBetaZone]),
			Group:       group,
			Allocatable: v1.ResourceList{},
			Before:      requested(was),
			After:       requested(is),
			Arriving:    workloadsOnlyIn(after, is, was),
			Leaving:     workloadsOnlyIn(s.before, was, is),
			Blocked:     s.blocked[name],
		}
		maps.Copy(use.Allocatable, node.Status.Allocatable)
		countDevices(s.before, name, use.Allocatable, use.Before)
		countDevices(after, name, use.Allocatable, use.After)
		return use
	}), nil
}

// countDevices adds a node's own devices to its resources, if it is in snap.
func countDevices(snap *snapshot.Snapshot, node string, allocatable, requested v1.ResourceList) {
	var all, used int64
	for _, slice := range snap.DRA().SlicesOf(node) {
		allocated := snap.DRA().View(node).Allocated
		for i := range slice.Spec.Devices {
			all++
			if structured.IsDeviceAllocated(structured.MakeDeviceID(slice.Spec.Driver, slice.Spec.Pool.Name, slice.Spec.Devices[i].Name), allocated) {
				used++
			}
		}
	}
	if all > 0 && requested != nil {
		allocatable[report.Devices], requested[report.Devices] = whole(all), whole(used)
	}
}

func whole(n int64) resource.Quantity { return *resource.NewQuantity(n, resource.DecimalSI) }

func requested(info *framework.NodeInfo) v1.ResourceList {
	if info == nil {
		return nil
	}
	list := v1.ResourceList{
		v1.ResourceCPU:    *resource.NewMilliQuantity(info.Requested.MilliCPU, resource.DecimalSI),
		v1.ResourceMemory: *resource.NewQuantity(info.Requested.Memory, resource.BinarySI),
		v1.ResourcePods:   whole(int64(len(info.Pods))),
	}
	for name, value := range info.Requested.ScalarResources {
		list[name] = whole(value)
	}
	return list
}

// workloadsOnlyIn names the workload of each pod that a node has in snap, and
// lacks in its other state. Either state may be nil.
func workloadsOnlyIn(snap *snapshot.Snapshot, node, other *framework.NodeInfo) (workloads []string) {
	if node == nil || node == other {
		return nil
	}
	both := sets.New[types.UID]()
	if other != nil {
		for _, info := range other.Pods {
			both.Insert(info.GetPod().UID)
		}
	}
	for _, info := range node.Pods {
		if pod := info.GetPod(); !both.Has(pod.UID) {
			workloads = append(workloads, pod.Namespace+"/"+describe(snap, pod).Workload)
		}
	}
	return workloads
}
