package framework

import (
	"slices"

	v1 "k8s.io/api/core/v1"
)

// A trimmer copies a pod's spec without what plugins are known not to read, so
// that a field which the API gains keeps pods apart until we know better. The copy
// lacks the requests too, which nodes.WriteRequests writes. It is valid until the
// next call.
type trimmer struct {
	spec       v1.PodSpec
	containers []v1.Container
	volumes    []v1.Volume
	affinity   v1.Affinity
}

// forInTree keeps what any in-tree plugin may read.
func (t *trimmer) forInTree(pod *v1.Pod) *v1.PodSpec {
	spec := &t.spec
	*spec = pod.Spec
	spec.Hostname, spec.Subdomain, spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", "", "", ""
	spec.ImagePullSecrets, spec.Overhead, spec.Resources = nil, nil, nil

	t.volumes = slices.DeleteFunc(append(t.volumes[:0], spec.Volumes...), needsNoStorage)
	t.containers = append(append(t.containers[:0], spec.Containers...), spec.InitContainers...)
	spec.Volumes = t.volumes
	spec.Containers, spec.InitContainers = t.containers[:len(spec.Containers)], t.containers[len(spec.Containers):]
	for i := range t.containers {
		c := &t.containers[i]
		c.Name, c.WorkingDir, c.Command, c.Args, c.Env, c.EnvFrom = "", "", nil, nil, nil, nil
		c.LivenessProbe, c.ReadinessProbe, c.StartupProbe, c.Lifecycle = nil, nil, nil, nil
		c.Resources = v1.ResourceRequirements{}
		if !slices.ContainsFunc(c.VolumeMounts, func(m v1.VolumeMount) bool { return len(m.BindMountOptions) > 0 }) {
			c.VolumeMounts = nil
		}
	}
	return spec
}

// needsNoStorage is true of the token volume, whose name differs in every pod.
func needsNoStorage(v v1.Volume) bool {
	return v.Projected != nil || v.DownwardAPI != nil || v.ConfigMap != nil || v.Secret != nil || v.EmptyDir != nil
}

// forLocal keeps what a local plugin may read.
func (t *trimmer) forLocal(pod *v1.Pod) *v1.PodSpec {
	spec := t.forInTree(pod)
	spec.Volumes, spec.ResourceClaims, spec.TopologySpreadConstraints, spec.EphemeralContainers = nil, nil, nil, nil
	spec.SecurityContext, spec.SchedulingGroup, spec.Priority = nil, nil, nil
	if spec.Affinity != nil {
		t.affinity.NodeAffinity = spec.Affinity.NodeAffinity
		spec.Affinity = &t.affinity
	}
	for i := range t.containers {
		c := &t.containers[i]
		c.Image, c.VolumeMounts, c.VolumeDevices, c.SecurityContext = "", nil, nil, nil
	}
	return spec
}
