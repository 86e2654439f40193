package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// storage plays the volume controller and the provisioners. They bind the claims
// that do not wait for a pod, and until then the scheduler places no pod that
// mounts one.
type storage struct {
	snap         *snapshot.Snapshot
	defaultClass *string
	// The names of the unbound volumes.
	free     map[string][]string    // by class
	reserved map[store.Key][]string // by the claim that they name
}

func newStorage(snap *snapshot.Snapshot) *storage {
	s := &storage{snap: snap, free: map[string][]string{}, reserved: map[store.Key][]string{}}
	var newest *storagev1.StorageClass
	for _, class := range snapshot.List[*storagev1.StorageClass](snap) {
		if storageutil.IsDefaultAnnotation(class.ObjectMeta) && (newest == nil || class.CreationTimestamp.After(newest.CreationTimestamp.Time)) {
			newest, s.defaultClass = class, &class.Name
		}
	}
	for _, pv := range snapshot.List[*v1.PersistentVolume](snap) {
		switch ref := pv.Spec.ClaimRef; {
		case pv.Status.Phase == v1.VolumeBound:
		case ref != nil:
			claim := store.Key{Namespace: ref.Namespace, Name: ref.Name}
			s.reserved[claim] = append(s.reserved[claim], pv.Name)
		default:
			class := volume.GetPersistentVolumeClass(pv)
			s.free[class] = append(s.free[class], pv.Name)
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
	if claim.Spec.VolumeName != "" {
		return s.namedBy(claim, taken)
	}
	// A reservation holds whatever the claim's class, and does not wait for a pod.
	if pv := bestMatch(claim, s.volumes(s.reservedFor(claim)), taken); pv != nil {
		return pv
	}

	className := volume.GetPersistentVolumeClaimClass(claim)
	class, known := snapshot.Get[*storagev1.StorageClass](s.snap, "", className)
	if known && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer {
		return nil
	}
	if pv := bestMatch(claim, s.volumes(s.free[className]), taken); pv != nil {
		return pv
	}
	if !known || class.Provisioner == volume.NotSupportedProvisioner {
		return nil
	}
	return provision(claim, class)
}

// namedBy returns the volume that a claim asks for by name, if it may have it.
func (s *storage) namedBy(claim *v1.PersistentVolumeClaim, taken map[string]*v1.PersistentVolume) *v1.PersistentVolume {
	pv, ok := snapshot.Get[*v1.PersistentVolume](s.snap, "", claim.Spec.VolumeName)
	if !ok {
		return nil
	}
	if volume.IsVolumeBoundToClaim(pv, claim) {
		return pv
	}
	// It must suit the claim as any other would, but for its labels and phase.
	claim, pv = new(*claim), new(*pv)
	claim.Spec.Selector, pv.Status.Phase = nil, v1.VolumeAvailable
	return bestMatch(claim, []*v1.PersistentVolume{pv}, taken)
}

func (s *storage) reservedFor(claim *v1.PersistentVolumeClaim) []string {
	return s.reserved[store.Key{Namespace: claim.Namespace, Name: claim.Name}]
}

// volumes returns the named volumes as they are now: some may have been bound.
func (s *storage) volumes(names []string) (found []*v1.PersistentVolume) {
	for _, name := range names {
		if pv, ok := snapshot.Get[*v1.PersistentVolume](s.snap, "", name); ok {
			found = append(found, pv)
		}
	}
	return found
}

// bestMatch returns the candidate that suits a claim best, or nil. It edits the list.
func bestMatch(claim *v1.PersistentVolumeClaim, candidates []*v1.PersistentVolume, taken map[string]*v1.PersistentVolume) *v1.PersistentVolume {
	candidates = slices.DeleteFunc(candidates, func(pv *v1.PersistentVolume) bool { return !volume.CheckAccessModes(claim, pv) })
	// It fails only for a claim that can match nothing, such as one with a bad selector.
	pv, _ := volume.FindMatchingVolume(claim, candidates, nil, taken, false, enabled(features.VolumeAttributesClass))
	return pv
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
