package snapshot

import (
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	fwk "k8s.io/kube-scheduler/framework"
)

// NodeInfos lists the nodes for the scheduler.
func (s *Snapshot) NodeInfos() fwk.NodeInfoLister { return s.nodes.Lister() }

// StorageInfos tells the scheduler which volume claims are in use.
func (s *Snapshot) StorageInfos() fwk.StorageInfoLister { return storageInfos{s} }

// CSINodes lists the CSINodes for the scheduler.
func (s *Snapshot) CSINodes() fwk.CSINodeLister { return csiNodes{s} }

// ResourceClaims is DRA().ResourceClaims().
func (s *Snapshot) ResourceClaims() fwk.ResourceClaimTracker { return s.dra.ResourceClaims() }

// ResourceSlices is DRA().ResourceSlices().
func (s *Snapshot) ResourceSlices() fwk.ResourceSliceLister { return s.dra.ResourceSlices() }

// DeviceClasses is DRA().DeviceClasses().
func (s *Snapshot) DeviceClasses() fwk.DeviceClassLister { return s.dra.DeviceClasses() }

// DeviceClassResolver is DRA().DeviceClassResolver().
func (s *Snapshot) DeviceClassResolver() fwk.DeviceClassResolver { return s.dra.DeviceClassResolver() }

type storageInfos struct{ *Snapshot }

func (s storageInfos) IsPVCUsedByPods(key string) bool { return s.nodes.Mounts(key) }

type csiNodes struct{ snapshot *Snapshot }

func (l csiNodes) List() ([]*storagev1.CSINode, error) {
	return List[*storagev1.CSINode](l.snapshot), nil
}

func (l csiNodes) Get(name string) (*storagev1.CSINode, error) {
	if node, ok := Get[*storagev1.CSINode](l.snapshot, "", name); ok {
		return node, nil
	}
	return nil, apierrors.NewNotFound(storagev1.Resource("csinode"), name)
}
