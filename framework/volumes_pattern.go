package framework

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// A pod's pattern is its volume claims without their names. VolumeBinding and
// NodeVolumeLimits cannot tell pods of one pattern apart, provided that each claim and
// its volume are the pod's alone: then no node has them, and they all count as new.

var translator = csitranslation.New()

// inTree files the volumes that turn into CSI ones, whose handles no index has.
const inTree = "in-tree"

var (
	volumesByHandle = store.NewIndex(func(pv *v1.PersistentVolume) []string {
		if pv.Spec.CSI != nil {
			return []string{handleKey(pv.Spec.CSI)}
		} else if translator.IsPVMigratable(pv) {
			return []string{inTree}
		}
		return nil
	})
	claimsByVolume = store.NewIndex(func(claim *v1.PersistentVolumeClaim) []string { return store.KeyIf(claim.Spec.VolumeName) })
)

func handleKey(csi *v1.CSIPersistentVolumeSource) string { return csi.Driver + "/" + csi.VolumeHandle }

// hasInlineDisk reports whether a pod names, without a claim, a disk that counts
// against a node's limit.
func hasInlineDisk(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume v1.Volume) bool { return translator.IsInlineMigratable(&volume) })
}

func hasEphemeralVolume(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume v1.Volume) bool { return volume.Ephemeral != nil })
}

// isMounted reports whether a pod on a node has a volume of a claim.
func (f *Framework) isMounted(claim store.Object) bool {
	key := store.IDOf(claim).Key.String()
	return f.nodes.Mounts(key) || f.nodes.MountsEphemeral(key)
}

// writePattern writes a pod's pattern into the scratch key, if it has one.
func (f *Framework) writePattern(pod *v1.Pod) bool {
	names := snapshot.VolumeClaimsOf(pod)
	ephemeral := hasEphemeralVolume(pod)
	f.key.Reset()
	for i, name := range names {
		claim := store.Get[*v1.PersistentVolumeClaim](f.store, pod.Namespace, name)
		if claim == nil || slices.Index(names, name) < i || f.isMounted(claim) ||
			ephemeral && !metav1.IsControlledBy(claim, pod) {
			return false
		}
		write, bound := f.writeUnbound, claim.Spec.VolumeName != ""
		if f.key.Bool(bound); bound {
			write = f.writeBound
		}
		if !write(claim) {
			return false
		}
	}
	return len(names) > 0 && !hasInlineDisk(pod)
}

func (f *Framework) writeUnbound(claim *v1.PersistentVolumeClaim) bool {
	class := storagehelpers.GetPersistentVolumeClaimClass(claim)
	f.key.String(class)
	f.key.Message(&claim.Spec)
	return !metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnSelectedNode) &&
		volumesByReach.Count(f.store, claimKey(class, claim.Namespace, claim.Name)) == 0
}

func (f *Framework) writeBound(claim *v1.PersistentVolumeClaim) bool {
	pv := store.Get[*v1.PersistentVolume](f.store, "", claim.Spec.VolumeName)
	if pv == nil || pv.Spec.CSI == nil || pv.Spec.CSI.VolumeHandle == "" {
		return false
	}
	f.key.String(pv.Spec.CSI.Driver)
	if f.key.Bool(pv.Spec.NodeAffinity != nil); pv.Spec.NodeAffinity != nil {
		f.key.Message(pv.Spec.NodeAffinity)
	}
	return claimsByVolume.Count(f.store, pv.Name) == 1 &&
		volumesByHandle.Count(f.store, handleKey(pv.Spec.CSI)) == 1 && volumesByHandle.Count(f.store, inTree) == 0
}
