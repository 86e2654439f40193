package autoscaler

import (
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	fwk "k8s.io/kube-scheduler/framework"
	drautils "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/utils"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// claimsOf returns those of the claims in a pod's spec that exist.
func (s *ClusterSnapshot) claimsOf(pod *v1.Pod) (claims []*resourcev1.ResourceClaim) {
	for i := range pod.Spec.ResourceClaims {
		if name, _, _ := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[i]); name != nil {
			if claim := store.Get[*resourcev1.ResourceClaim](s.store, pod.Namespace, *name); claim != nil {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

// checkClaims fails if a claim in a pod's spec does not exist. Like the
// scheduler, it skips one that the pod's status says is not needed.
func checkClaims(claims fwk.ResourceClaimTracker, pod *v1.Pod) error {
	for i := range pod.Spec.ResourceClaims {
		name, _, err := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[i])
		if name != nil {
			_, err = claims.Get(pod.Namespace, *name)
		}
		if err != nil {
			return fmt.Errorf("claims of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	return nil
}

// adoptClaims adds the claims that a pod of a new node owns, and makes it a
// consumer of all its claims, which must be allocated within the node's reach.
func (s *ClusterSnapshot) adoptClaims(info *ca.PodInfo, node *v1.Node) error {
	if len(info.NeededResourceClaims) == 0 {
		return nil
	}
	pod := snapshot.WithUID(info.Pod)
	owned := slices.DeleteFunc(slices.Clone(info.NeededResourceClaims), func(claim *resourcev1.ResourceClaim) bool { return !owns(info.Pod, claim) })
	if err := s.engine.Add(appendAll(nil, owned)...); err != nil {
		return err
	}
	if err := checkClaims(s.ResourceClaims(), pod); err != nil {
		return err
	}
	for _, claim := range s.claimsOf(pod) {
		if available, err := drautils.ClaimAvailableOnNode(claim, node); !available {
			return errors.Join(fmt.Errorf("pod %s needs %s, which is not allocated within the node's reach", pod.Name, store.IDOf(claim)), err)
		}
		if resourceclaim.IsReservedForPod(pod, claim, false) {
			continue
		}
		if drautils.ClaimFullyReserved(claim) {
			return fmt.Errorf("pod %s needs %s, which can have no more consumers", pod.Name, store.IDOf(claim))
		}
		reserved := editable(claim)
		drautils.AddPodReservationInPlace(reserved, pod)
		if err := s.engine.Update(reserved); err != nil {
			return err
		}
	}
	return nil
}

// releaseClaims is for a pod that will be placed again.
func (s *ClusterSnapshot) releaseClaims(pod *v1.Pod) error {
	if err := checkClaims(s.ResourceClaims(), pod); err != nil {
		return err
	}
	return s.leaveClaims(pod, func(claim *resourcev1.ResourceClaim) error {
		if owns(pod, claim) || !drautils.ClaimInUse(claim) {
			drautils.DeallocateClaimInPlace(claim)
		}
		return s.engine.Update(claim)
	})
}

// dropClaims is for a pod that is gone for good.
func (s *ClusterSnapshot) dropClaims(pod *v1.Pod) error {
	return s.leaveClaims(pod, func(claim *resourcev1.ResourceClaim) error {
		if owns(pod, claim) {
			return s.engine.Forget(claim)
		}
		return s.engine.Update(claim)
	})
}

// leaveClaims gives write a copy of each of a pod's claims, without the pod as a
// consumer. It deletes the claim that the scheduler made for extended resources.
func (s *ClusterSnapshot) leaveClaims(pod *v1.Pod, write func(*resourcev1.ResourceClaim) error) error {
	claims := s.claimsOf(pod)
	for i, claim := range claims {
		if slices.Contains(claims[:i], claim) {
			continue
		}
		left := editable(claim)
		drautils.ClearPodReservationInPlace(left, pod)
		if err := write(left); err != nil {
			return err
		}
	}
	if status := pod.Status.ExtendedResourceClaimStatus; status != nil {
		// A template's pod still names the claim of the pod that it was copied from.
		if claim := store.Get[*resourcev1.ResourceClaim](s.store, pod.Namespace, status.ResourceClaimName); claim != nil && owns(pod, claim) {
			return s.engine.Forget(claim)
		}
	}
	return nil
}

// withDistinctUID gives a pod a new UID if a placed pod with the same one holds devices
// for extended resources: the plugin would take that pod's claim for this one's.
func (s *ClusterSnapshot) withDistinctUID(pod *v1.Pod) *v1.Pod {
	pod = snapshot.WithUID(pod)
	if len(pod.Spec.ResourceClaims) == 0 && slices.ContainsFunc(s.engine.DRA().ClaimsOwnedBy(pod.UID), drautils.ClaimInUse) {
		pod = new(*pod)
		pod.UID = types.UID(fmt.Sprintf("%s/%d", pod.UID, s.store.Writes()))
	}
	return pod
}

func owns(pod *v1.Pod, claim *resourcev1.ResourceClaim) bool {
	return resourceclaim.IsForPod(pod, claim, false) == nil
}

// editable returns a copy whose allocation can be replaced and consumers edited.
func editable(claim *resourcev1.ResourceClaim) *resourcev1.ResourceClaim {
	copied := *claim
	copied.Status.ReservedFor = slices.Clone(claim.Status.ReservedFor)
	return &copied
}
