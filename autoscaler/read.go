package autoscaler

import (
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	csisnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/csi/snapshot"
	drasnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/snapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
)

// GetNodeInfo returns a node, or clustersnapshot.ErrNodeNotFound.
func (s *ClusterSnapshot) GetNodeInfo(nodeName string) (*ca.NodeInfo, error) {
	slot, ok := s.table.Slot(nodeName)
	if !ok {
		return nil, clustersnapshot.ErrNodeNotFound
	}
	return s.nodeInfos()[slot], nil
}

// ListNodeInfos returns all nodes, in a slice that is the caller's.
func (s *ClusterSnapshot) ListNodeInfos() ([]*ca.NodeInfo, error) {
	return slices.Clone(s.nodeInfos()), nil
}

// nodeInfos returns the nodes by slot. The slice is valid until the next write.
// A node's slices and CSINode come and go with it, so its version covers them.
func (s *ClusterSnapshot) nodeInfos() []*ca.NodeInfo {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.infos.Of(s.table, func(node *nodes.Info) *ca.NodeInfo {
		name := node.Node().Name
		info := &ca.NodeInfo{NodeInfo: node, LocalResourceSlices: s.engine.DRA().SlicesOf(name)}
		if !s.listedCSINodes.Has(name) {
			info.CSINode = store.Get[*storagev1.CSINode](s.store, "", name)
		}
		return info
	})
}

// DraSnapshot returns a copy of the claims, slices and device classes, in
// O(objects). Writes to it do not reach this snapshot.
func (s *ClusterSnapshot) DraSnapshot() *drasnapshot.Snapshot {
	claims := map[drasnapshot.ResourceClaimId]*resourcev1.ResourceClaim{}
	for _, claim := range store.List[*resourcev1.ResourceClaim](s.store) {
		claims[drasnapshot.GetClaimId(claim)] = claim.DeepCopy() // its methods edit claims in place
	}
	local := map[string][]*resourcev1.ResourceSlice{}
	var shared []*resourcev1.ResourceSlice
	for _, slice := range store.List[*resourcev1.ResourceSlice](s.store) {
		if node := slice.Spec.NodeName; node != nil && *node != "" {
			local[*node] = append(local[*node], slice)
		} else {
			shared = append(shared, slice)
		}
	}
	return drasnapshot.NewSnapshot(claims, local, shared, byName[*resourcev1.DeviceClass](s.store))
}

// CsiSnapshot returns a copy of the CSINodes, in O(nodes). Writes to it do not
// reach this snapshot.
func (s *ClusterSnapshot) CsiSnapshot() *csisnapshot.Snapshot {
	return csisnapshot.NewSnapshot(byName[*storagev1.CSINode](s.store))
}

func byName[T store.Object](s *store.Store) map[string]T {
	objects := map[string]T{}
	for _, object := range store.List[T](s) {
		objects[object.GetName()] = object
	}
	return objects
}
