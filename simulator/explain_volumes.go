package simulator

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	cloudvolume "k8s.io/cloud-provider/volume/helpers"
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
	case volumerestrictions.ErrReasonDiskConflict:
		return nil // it is about disks that the pod names itself, not about claims
	case volumerestrictions.ErrReasonReadWriteOncePodConflict:
		if a.sharers == nil {
			a.sharers = a.soleUsers()
		}
		return a.sharers
	}
	for _, claim := range a.volumeClaims() {
		volume, bound := snapshot.Get[*v1.PersistentVolume](a.snapshot, "", claim.Spec.VolumeName)
		var faults []string // of the claim's volume
		switch reason {
		case string(volumebinding.ErrReasonNodeConflict):
			if bound && volume.Spec.NodeAffinity != nil {
				faults = unmet(volume.Spec.NodeAffinity.Required, node)
			}
		case volumezone.ErrReasonConflict:
			if bound {
				faults = zoneConflicts(volume, node)
			}
		default:
			if claim.Spec.VolumeName == "" {
				details = append(details, fmt.Sprintf("claim %s is unbound, and asks for %s of class %q",
					claim.Name, claim.Spec.Resources.Requests.Storage(), volumehelpers.GetPersistentVolumeClaimClass(claim)))
			} else if !bound {
				faults = []string{"is missing"}
			}
		}
		for _, fault := range faults {
			details = append(details, fmt.Sprintf("volume %s of claim %s %s", claim.Spec.VolumeName, claim.Name, fault))
		}
	}
	return details
}

// zoneLabels are the labels that tie a volume to a place. A node that lacks a
// deprecated one may answer with its successor.
var zoneLabels = []struct{ key, successor string }{
	{v1.LabelTopologyZone, v1.LabelTopologyZone},
	{v1.LabelTopologyRegion, v1.LabelTopologyRegion},
	{v1.LabelFailureDomainBetaZone, v1.LabelTopologyZone},
	{v1.LabelFailureDomainBetaRegion, v1.LabelTopologyRegion},
}

// zoneConflicts describes each zone label of a volume that rules a node out. One
// label can list several zones.
func zoneConflicts(volume *v1.PersistentVolume, node *v1.Node) (conflicts []string) {
	for _, label := range zoneLabels {
		allowed, err := cloudvolume.LabelZonesToSet(volume.Labels[label.key])
		if err != nil {
			continue // absent, or so malformed that the plugin ignores it
		}
		nodeKey := label.key
		if _, ok := node.Labels[nodeKey]; !ok {
			nodeKey = label.successor
		}
		if !allowed.Has(node.Labels[nodeKey]) {
			conflicts = append(conflicts, fmt.Sprintf("has %s=%s, and %s", label.key, volume.Labels[label.key], labelOf(node, nodeKey)))
		}
	}
	return conflicts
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
