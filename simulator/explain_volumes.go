package simulator

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumezone"

	"github.com/kube-whatif/whatif/snapshot"
)

// volumes annotates the reasons of the four plugins that look at volumes.
func (a *annotator) volumes(node *v1.Node, reason string) (details []string) {
	switch reason {
	case nodevolumelimits.ErrReasonMaxVolumeCountExceeded:
		return a.attachLimits(node)
	case volumerestrictions.ErrReasonReadWriteOncePodConflict:
		if a.sharers == nil {
			a.sharers = a.soleUsers()
		}
		return a.sharers
	}
	for _, claim := range a.volumeClaims() {
		volume, bound := snapshot.Get[*v1.PersistentVolume](a.snapshot, "", claim.Spec.VolumeName)
		switch reason {
		case string(volumebinding.ErrReasonNodeConflict):
			if bound && volume.Spec.NodeAffinity != nil {
				for _, want := range unmet(volume.Spec.NodeAffinity.Required, node) {
					details = append(details, fmt.Sprintf("volume %s of claim %s %s", volume.Name, claim.Name, want))
				}
			}
		case volumezone.ErrReasonConflict:
			for _, key := range []string{v1.LabelTopologyZone, v1.LabelTopologyRegion, v1.LabelFailureDomainBetaZone, v1.LabelFailureDomainBetaRegion} {
				if bound && volume.Labels[key] != "" && volume.Labels[key] != node.Labels[key] {
					details = append(details, fmt.Sprintf("volume %s of claim %s has %s=%s, and %s", volume.Name, claim.Name, key, volume.Labels[key], labelOf(node, key)))
				}
			}
		default:
			if claim.Spec.VolumeName == "" {
				details = append(details, fmt.Sprintf("claim %s is unbound, and asks for %s of class %q",
					claim.Name, claim.Spec.Resources.Requests.Storage(), volumehelpers.GetPersistentVolumeClaimClass(claim)))
			} else if !bound {
				details = append(details, fmt.Sprintf("volume %s of claim %s is missing", claim.Spec.VolumeName, claim.Name))
			}
		}
	}
	return details
}

func (a *annotator) volumeClaims() (claims []*v1.PersistentVolumeClaim) {
	for _, name := range snapshot.VolumeClaimsOf(a.pod) {
		if claim, ok := snapshot.Get[*v1.PersistentVolumeClaim](a.snapshot, a.pod.Namespace, name); ok {
			claims = append(claims, claim)
		}
	}
	return claims
}

func (a *annotator) attachLimits(node *v1.Node) (details []string) {
	csiNode, ok := snapshot.Get[*storagev1.CSINode](a.snapshot, "", node.Name)
	if !ok {
		return nil
	}
	for _, driver := range csiNode.Spec.Drivers {
		if driver.Allocatable != nil && driver.Allocatable.Count != nil {
			details = append(details, fmt.Sprintf("driver %s attaches at most %d", driver.Name, *driver.Allocatable.Count))
		}
	}
	return details
}

// soleUsers names the pods that hold the pod's ReadWriteOncePod claims.
func (a *annotator) soleUsers() []string {
	details := []string{}
	for _, claim := range a.volumeClaims() {
		if !slices.Contains(claim.Spec.AccessModes, v1.ReadWriteOncePod) {
			continue
		}
		for _, other := range snapshot.ListIn[*v1.Pod](a.snapshot, a.pod.Namespace) {
			if other.Spec.NodeName != "" && !snapshot.Finished(other) && slices.Contains(snapshot.VolumeClaimsOf(other), claim.Name) {
				details = append(details, fmt.Sprintf("claim %s is in use by pod %s", claim.Name, keyOf(other)))
			}
		}
	}
	return details
}
