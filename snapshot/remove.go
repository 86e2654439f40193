package snapshot

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/store"
)

var attachmentsByNode = store.NewIndex(func(attachment *storagev1.VolumeAttachment) []string {
	return []string{attachment.Spec.NodeName}
})

// remove deletes an object, if it is still there, and what depends on it.
func (s *Snapshot) remove(id store.ID) {
	switch object := s.store.Lookup(id).(type) {
	case *v1.Pod:
		s.set(id, nil)
		s.releaseClaims(object)
		s.releaseVolumes(object)
	case *v1.Node:
		removeAll(s, s.PodsOn(object.Name))
		removeAll(s, s.dra.SlicesOf(object.Name))
		removeAll(s, attachmentsByNode.Find(s.store, object.Name))
		s.set(store.KindFor[*storagev1.CSINode]().ID("", object.Name), nil)
		s.set(id, nil)
	default:
		s.set(id, nil)
	}
}

func removeAll[T Object](s *Snapshot, objects []T) {
	for _, object := range objects {
		s.remove(store.IDOf(object))
	}
}

// releaseClaims deletes the claims that a pod owns. It leaves the others, which
// give up their devices when their last consumer has gone.
func (s *Snapshot) releaseClaims(pod *v1.Pod) {
	for name := range resourceclaim.PodClaims(pod) {
		claim, ok := Get[*resourcev1.ResourceClaim](s, pod.Namespace, name)
		if !ok {
			continue
		}
		if metav1.IsControlledBy(claim, pod) {
			s.set(store.IDOf(claim), nil)
			continue
		}
		i := slices.IndexFunc(claim.Status.ReservedFor, func(consumer resourcev1.ResourceClaimConsumerReference) bool {
			return consumer.UID == pod.UID
		})
		if i < 0 {
			continue
		}
		released := *claim
		released.Status.ReservedFor = slices.Concat(claim.Status.ReservedFor[:i], claim.Status.ReservedFor[i+1:])
		if len(released.Status.ReservedFor) == 0 {
			released.Status = resourcev1.ResourceClaimStatus{}
			released.Finalizers = slices.DeleteFunc(slices.Clone(claim.Finalizers), func(f string) bool { return f == resourcev1.Finalizer })
		}
		s.set(store.IDOf(claim), &released)
	}
}

// releaseVolumes detaches the volumes that no other pod on the node uses, and
// deletes the claims of ephemeral volumes.
func (s *Snapshot) releaseVolumes(pod *v1.Pod) {
	for _, name := range VolumeClaimsOf(pod) {
		claim, ok := Get[*v1.PersistentVolumeClaim](s, pod.Namespace, name)
		if !ok {
			continue
		}
		if claim.Spec.VolumeName != "" {
			s.detach(claim, pod.Spec.NodeName)
		}
		if metav1.IsControlledBy(claim, pod) {
			s.set(store.IDOf(claim), nil)
		}
	}
}

func (s *Snapshot) detach(claim *v1.PersistentVolumeClaim, node string) {
	if info := s.nodes.Get(node); info != nil && info.PVCRefCounts[store.IDOf(claim).Key.String()] > 0 {
		return
	}
	for _, attachment := range attachmentsByNode.Find(s.store, node) {
		if ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "") == claim.Spec.VolumeName {
			s.set(store.IDOf(attachment), nil)
		}
	}
}
