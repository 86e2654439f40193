// Package trim cuts objects down to what scheduling, admission, drain, consolidation
// and the workload controllers read. That makes big clusters small, and leaves out
// the fields in which people keep secrets. What remains still passes API validation.
package trim

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/internal/podtemplate"
)

// Object trims a defaulted object in place. Trimming it again changes nothing.
func Object(object metav1.Object) {
	meta(object)
	if template := podtemplate.Of(object); template != nil {
		annotations := map[string]string{podtemplate.HashAnnotation: podtemplate.HashOf(object)}
		maps.Copy(annotations, object.GetAnnotations())
		object.SetAnnotations(annotations)
		meta(template)
		podSpec(&template.Spec)
	}
	switch o := object.(type) {
	case *v1.Pod:
		podSpec(&o.Spec)
		podStatus(&o.Status)
	case *v1.Node:
		node(o)
	case *v1.Service:
		service(o)
	case *appsv1.Deployment:
		o.Status.Conditions = nil
	case *appsv1.StatefulSet:
		for i := range o.Spec.VolumeClaimTemplates {
			meta(&o.Spec.VolumeClaimTemplates[i])
		}
	case *v1.PersistentVolume:
		persistentVolume(&o.Spec)
	case *storagev1.StorageClass:
		o.Parameters, o.MountOptions = nil, nil
	case *storagev1.VolumeAttachment:
		o.Status = storagev1.VolumeAttachmentStatus{Attached: o.Status.Attached}
		if inline := o.Spec.Source.InlineVolumeSpec; inline != nil {
			persistentVolume(inline)
		}
	case *resourcev1.DeviceClass:
		for _, config := range o.Spec.Config {
			deviceConfig(config.DeviceConfiguration)
		}
	case *resourcev1.ResourceClaimTemplate:
		meta(&o.Spec.ObjectMeta)
		claimSpec(&o.Spec.Spec)
	case *resourcev1.ResourceClaim:
		claimSpec(&o.Spec)
		claimStatus(&o.Status)
	}
}

// keptAnnotations are the prefixes of the annotations that can change an answer.
var keptAnnotations = []string{
	v1.MirrorPodAnnotationKey,
	v1.PodDeletionCost,
	appsv1.DeprecatedTemplateGeneration,
	"batch.kubernetes.io/",
	"cluster-autoscaler.kubernetes.io/",
	"deployment.kubernetes.io/",
	"karpenter.sh/do-not-",
	"pv.kubernetes.io/",
	"resource.kubernetes.io/",
	"scheduler.alpha.kubernetes.io/",
	"storage.alpha.kubernetes.io/",
	"storageclass.beta.kubernetes.io/",
	"storageclass.kubernetes.io/",
	"volume.beta.kubernetes.io/",
	"volume.kubernetes.io/",
	"whatif/",
}

func meta(object metav1.Object) {
	var kept map[string]string // a new map: deleting keys would free nothing
	for key, value := range object.GetAnnotations() {
		if slices.ContainsFunc(keptAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	object.SetAnnotations(kept)
	object.SetManagedFields(nil)
	object.SetSelfLink("")
}

func node(n *v1.Node) {
	n.Spec.PodCIDR, n.Spec.PodCIDRs, n.Spec.ProviderID = "", nil, ""
	s := &n.Status
	s.Addresses, s.VolumesInUse, s.VolumesAttached, s.Config = nil, nil, nil, nil
	s.NodeInfo = v1.NodeSystemInfo{
		KubeletVersion:  s.NodeInfo.KubeletVersion,
		OperatingSystem: s.NodeInfo.OperatingSystem,
		Architecture:    s.NodeInfo.Architecture,
	}
	for i := range s.Conditions {
		s.Conditions[i].Message, s.Conditions[i].LastHeartbeatTime = "", metav1.Time{}
	}
}

// service keeps the selector, by which pods are spread, and what quotas count.
func service(s *v1.Service) {
	s.Status = v1.ServiceStatus{}
	s.Spec.ExternalIPs, s.Spec.LoadBalancerIP, s.Spec.LoadBalancerSourceRanges = nil, "", nil
	if s.Spec.ClusterIP != v1.ClusterIPNone {
		s.Spec.ClusterIP, s.Spec.ClusterIPs = "", nil
	}
}

func persistentVolume(spec *v1.PersistentVolumeSpec) {
	spec.MountOptions = nil
	if csi := spec.CSI; csi != nil {
		spec.CSI = &v1.CSIPersistentVolumeSource{Driver: csi.Driver, VolumeHandle: csi.VolumeHandle, ReadOnly: csi.ReadOnly}
	}
	if spec.FlexVolume != nil {
		spec.FlexVolume.Options = nil
	}
}

func claimSpec(spec *resourcev1.ResourceClaimSpec) {
	for _, config := range spec.Devices.Config {
		deviceConfig(config.DeviceConfiguration)
	}
}

func claimStatus(status *resourcev1.ResourceClaimStatus) {
	if status.Allocation != nil {
		for _, config := range status.Allocation.Devices.Config {
			deviceConfig(config.DeviceConfiguration)
		}
	}
	for i := range status.Devices {
		status.Devices[i].Data, status.Devices[i].NetworkData = nil, nil
	}
}

// deviceConfig empties the parameters, which only the driver reads.
func deviceConfig(config resourcev1.DeviceConfiguration) {
	if config.Opaque != nil {
		config.Opaque.Parameters.Raw, config.Opaque.Parameters.Object = []byte("{}"), nil
	}
}

// filter returns what keep makes of the items that it accepts, in a slice with no room to spare.
func filter[T any](items []T, keep func(*T) bool) []T {
	kept := items[:0]
	for i := range items {
		if keep(&items[i]) {
			kept = append(kept, items[i])
		}
	}
	switch len(kept) {
	case 0:
		return nil
	case cap(items):
		return kept
	}
	return append(make([]T, 0, len(kept)), kept...)
}
