package snapshot

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/store"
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

var errNoMutations = errors.New("StartMutations has not been called")

// StartMutations opens the fork in which a plugin may call AddPod and RemovePod.
func (s *Snapshot) StartMutations() error {
	if s.mutations != nil {
		return errors.New("StartMutations has already been called")
	}
	s.mutations = s.Fork()
	return nil
}

// EndMutations reverts everything since StartMutations.
func (s *Snapshot) EndMutations() error {
	if s.mutations == nil {
		return errNoMutations
	}
	if err := s.mutations.Revert(); err != nil {
		return err
	}
	s.mutations = nil
	return nil
}

// AddPod puts a pod on a node until EndMutations. Other callers want Add.
func (s *Snapshot) AddPod(info fwk.PodInfo, node string) error {
	if s.mutations == nil {
		return errNoMutations
	}
	pod := *info.GetPod()
	pod.Spec.NodeName = node
	return s.Put(&pod)
}

// RemovePod takes a pod off a node until EndMutations. Other callers want Remove.
func (s *Snapshot) RemovePod(_ klog.Logger, pod *v1.Pod, node string) error {
	if s.mutations == nil {
		return errNoMutations
	}
	if stored, ok := Get[*v1.Pod](s, pod.Namespace, pod.Name); !ok || stored.Spec.NodeName != node {
		return fmt.Errorf("%s on node %s: %w", store.IDOf(pod), node, ErrNotFound)
	}
	return s.Forget(pod)
}
