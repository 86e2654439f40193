package testutils

import (
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

// CSIDriver is the driver of the volumes that are built here.
const CSIDriver = "disk.example.com"

// StorageClass returns a class that provisions a volume once a pod has a node.
func StorageClass(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:        clusterWide(name),
		Provisioner:       CSIDriver,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

// StaticStorageClass returns a class that has only the volumes that exist.
func StaticStorageClass(name string) *storagev1.StorageClass {
	class := StorageClass(name)
	class.Provisioner = volume.NotSupportedProvisioner
	return class
}

// Volume returns an available ReadWriteOnce volume. Nodes says where it can be
// mounted; nil means anywhere.
func Volume(name, class, size string, nodes *v1.NodeSelector) *v1.PersistentVolume {
	pv := &v1.PersistentVolume{
		ObjectMeta: clusterWide(name),
		Spec: v1.PersistentVolumeSpec{
			StorageClassName: class,
			Capacity:         Resources("storage=" + size),
			AccessModes:      []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce},
			VolumeMode:       new(v1.PersistentVolumeFilesystem),
		},
		Status: v1.PersistentVolumeStatus{Phase: v1.VolumeAvailable},
	}
	pv.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: CSIDriver, VolumeHandle: name}
	if nodes != nil {
		pv.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: nodes}
	}
	return pv
}

// VolumeClaim returns a pending ReadWriteOnce claim.
func VolumeClaim(name, class, size string) *v1.PersistentVolumeClaim {
	return &v1.PersistentVolumeClaim{
		ObjectMeta: namespaced(name),
		Spec: v1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			Resources:        v1.VolumeResourceRequirements{Requests: Resources("storage=" + size)},
			AccessModes:      []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce},
			VolumeMode:       new(v1.PersistentVolumeFilesystem),
		},
		Status: v1.PersistentVolumeClaimStatus{Phase: v1.ClaimPending},
	}
}

// BindVolume edits a claim and a volume as the volume controller binds them.
func BindVolume(claim *v1.PersistentVolumeClaim, pv *v1.PersistentVolume) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
	claim.Spec.VolumeName, claim.Status.Phase = pv.Name, v1.ClaimBound
	pv.Spec.ClaimRef = &v1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	pv.Status.Phase = v1.VolumeBound
}

// CSINode says that a node can attach so many volumes of CSIDriver.
func CSINode(node string, maxVolumes int32) *storagev1.CSINode {
	return &storagev1.CSINode{ObjectMeta: clusterWide(node), Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
		Name: CSIDriver, NodeID: node, Allocatable: &storagev1.VolumeNodeResources{Count: &maxVolumes},
	}}}}
}
