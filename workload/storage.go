package workload

import (
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/snapshot"
)

// storage plays the volume controller and the provisioners. They bind the claims
// that do not wait for a pod, and until then the scheduler places no pod that
// mounts one.
type storage struct {
	snap         *snapshot.Snapshot
	defaultClass *string
	unbound      map[string][]string // the names of volumes, by class
}

func newStorage(snap *snapshot.Snapshot) *storage {
	s := &storage{snap: snap, unbound: map[string][]string{}}
	var newest *storagev1.StorageClass
	for _, class := range snapshot.List[*storagev1.StorageClass](snap) {
		if storageutil.IsDefaultAnnotation(class.ObjectMeta) && (newest == nil || class.CreationTimestamp.After(newest.CreationTimestamp.Time)) {
			newest, s.defaultClass = class, &class.Name
		}
	}
	for _, pv := range snapshot.List[*v1.PersistentVolume](snap) {
		if pv.Status.Phase != v1.VolumeBound {
			class := volume.GetPersistentVolumeClass(pv)
			s.unbound[class] = append(s.unbound[class], pv.Name)
		}
	}
	return s
}

func (s *storage) setDefaultClass(claim *v1.PersistentVolumeClaim) {
	if !volume.PersistentVolumeClaimHasClass(claim) {
		claim.Spec.StorageClassName = s.defaultClass
	}
}

// bind edits new claims to be bound where they can be, and returns them with
// their volumes.
func (s *storage) bind(claims ...*v1.PersistentVolumeClaim) (objects []runtime.Object) {
	taken := map[string]*v1.PersistentVolume{}
	for _, claim := range claims {
		objects = append(objects, claim)
		pv := s.volumeFor(claim, taken)
		if pv == nil {
			continue
		}
		pv = new(*pv)
		pv.ResourceVersion, pv.Status.Phase = "", v1.VolumeBound
		pv.Spec.ClaimRef = &v1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
		claim.Annotations = with(claim.Annotations, volume.AnnBindCompleted, "yes")
		claim.Spec.VolumeName = pv.Name
		claim.Status = v1.PersistentVolumeClaimStatus{Phase: v1.ClaimBound, AccessModes: pv.Spec.AccessModes, Capacity: pv.Spec.Capacity}
		objects, taken[pv.Name] = append(objects, pv), pv
	}
	return objects
}

// volumeFor returns the volume that a claim gets without the scheduler, or nil.
func (s *storage) volumeFor(claim *v1.PersistentVolumeClaim, taken map[string]*v1.PersistentVolume) *v1.PersistentVolume {
	if name := claim.Spec.VolumeName; name != "" {
		pv, ok := snapshot.Get[*v1.PersistentVolume](s.snap, "", name)
		if !ok || pv.Spec.ClaimRef != nil && !volume.IsVolumeBoundToClaim(pv, claim) {
			return nil
		}
		return pv
	}

	className := volume.GetPersistentVolumeClaimClass(claim)
	class, known := snapshot.Get[*storagev1.StorageClass](s.snap, "", className)
	if known && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer {
		return nil
	}
	var candidates []*v1.PersistentVolume
	for _, name := range s.unbound[className] {
		if pv, ok := snapshot.Get[*v1.PersistentVolume](s.snap, "", name); ok && volume.CheckAccessModes(claim, pv) {
			candidates = append(candidates, pv)
		}
	}
	// It fails only on a bad selector, which matches nothing.
	if pv, _ := volume.FindMatchingVolume(claim, candidates, nil, taken, false, enabled(features.VolumeAttributesClass)); pv != nil {
		return pv
	}
	if !known || class.Provisioner == volume.NotSupportedProvisioner {
		return nil
	}
	return provision(claim, class)
}

// provision makes a volume for a claim. Which zone the real provisioner will
// choose cannot be known, so the volume is in all that its class allows.
func provision(claim *v1.PersistentVolumeClaim, class *storagev1.StorageClass) *v1.PersistentVolume {
	name := "pvc-" + string(claim.UID)
	pv := &v1.PersistentVolume{ObjectMeta: derive(&metav1.ObjectMeta{}, name, "volume"), Spec: v1.PersistentVolumeSpec{
		Capacity:               claim.Spec.Resources.Requests,
		AccessModes:            claim.Spec.AccessModes,
		VolumeMode:             claim.Spec.VolumeMode,
		StorageClassName:       class.Name,
		PersistentVolumeSource: v1.PersistentVolumeSource{CSI: &v1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: name}},
	}}
	var terms []v1.NodeSelectorTerm
	for _, topology := range class.AllowedTopologies {
		var term v1.NodeSelectorTerm
		for _, label := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, v1.NodeSelectorRequirement{Key: label.Key, Operator: v1.NodeSelectorOpIn, Values: label.Values})
		}
		terms = append(terms, term)
	}
	if terms != nil {
		pv.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: terms}}
	}
	return pv
}
