package trim

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SkipInPods makes a decoder pass over the bulky parts of a pod that [Object] would
// drop. It is for pods that are [Skippable], and not for workloads, whose templates are hashed whole.
var SkipInPods = json.JoinUnmarshalers(
	skip[[]metav1.ManagedFieldsEntry](),
	skip[[]v1.EnvVar](),
	skip[[]v1.EnvFromSource](),
	skip[[]v1.VolumeMount](),
	skip[*v1.Probe](),
	skip[*v1.Lifecycle](),
	skip[*v1.SecurityContext](),
	skip[v1.ContainerState](),
	skip[[]v1.VolumeMountStatus](),
	skip[*v1.ContainerUser](),
	skip[[]v1.VolumeProjection](),
)

// Skippable reports whether [SkipInPods] loses nothing of a pod's JSON.
func Skippable(pod []byte) bool { return !bytes.Contains(pod, []byte("bindMountOptions")) }

func skip[T any]() *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *T) error {
		_, err := decoder.ReadValue() // faster than SkipValue, which goes token by token
		return err
	})
}

func podSpec(spec *v1.PodSpec) {
	mounted := map[string]bool{}
	trimContainer := func(c *v1.Container) bool {
		container(c, spec.HostNetwork)
		for _, mount := range c.VolumeMounts {
			mounted[mount.Name] = true
		}
		return true
	}
	spec.InitContainers = filter(spec.InitContainers, trimContainer)
	spec.Containers = filter(spec.Containers, trimContainer)
	spec.EphemeralContainers = filter(spec.EphemeralContainers, func(e *v1.EphemeralContainer) bool {
		c := (*v1.Container)(&e.EphemeralContainerCommon)
		return trimContainer(c) && len(c.VolumeMounts) > 0
	})
	spec.Volumes = filter(spec.Volumes, func(v *v1.Volume) bool { return volume(v) || mounted[v.Name] })

	spec.SecurityContext = &v1.PodSecurityContext{} // as defaulted
	spec.ImagePullSecrets, spec.HostAliases = nil, nil
	if spec.DNSPolicy != v1.DNSNone {
		spec.DNSConfig = nil
	}
}

func container(c *v1.Container, hostNetwork bool) {
	*c = v1.Container{
		Name:               c.Name,
		Image:              c.Image,
		Resources:          c.Resources,
		ResizePolicy:       c.ResizePolicy,
		RestartPolicy:      c.RestartPolicy,
		RestartPolicyRules: c.RestartPolicyRules,
		// On the host's network, a template's ports become host ports in its pods.
		Ports: filter(c.Ports, func(p *v1.ContainerPort) bool { return hostNetwork || p.HostPort != 0 }),
		// Bind mount options need a feature that the node declares.
		VolumeMounts: filter(c.VolumeMounts, func(m *v1.VolumeMount) bool {
			*m = v1.VolumeMount{Name: m.Name, MountPath: m.MountPath, BindMountOptions: m.BindMountOptions}
			return len(m.BindMountOptions) > 0
		}),
		// Validation wants these.
		ImagePullPolicy:          c.ImagePullPolicy,
		TerminationMessagePath:   c.TerminationMessagePath,
		TerminationMessagePolicy: c.TerminationMessagePolicy,
	}
}

// volume trims v, and reports whether it can matter to where the pod runs or whether it may move.
func volume(v *v1.Volume) bool {
	switch {
	case v.ConfigMap != nil, v.Secret != nil, v.Projected != nil, v.DownwardAPI != nil, v.GitRepo != nil:
		v.VolumeSource = v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{DefaultMode: new(v1.ProjectedVolumeSourceDefaultMode)}}
		return false
	case v.CSI != nil:
		v.CSI = &v1.CSIVolumeSource{Driver: v.CSI.Driver}
	case v.FlexVolume != nil:
		v.FlexVolume.Options = nil
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		meta(v.Ephemeral.VolumeClaimTemplate)
	}
	return true
}

func podStatus(s *v1.PodStatus) {
	s.Message, s.HostIP, s.HostIPs, s.PodIP, s.PodIPs = "", "", nil, "", nil
	s.EphemeralContainerStatuses, s.VolumeHealth = nil, nil
	s.InitContainerStatuses = filter(s.InitContainerStatuses, containerStatus)
	s.ContainerStatuses = filter(s.ContainerStatuses, containerStatus)
	s.Conditions = filter(s.Conditions, func(c *v1.PodCondition) bool {
		switch c.Type {
		case v1.PodScheduled: // its message is the real scheduler's verdict
			return true
		case v1.PodReady, v1.DisruptionTarget, v1.PodResizePending, v1.PodResizeInProgress:
			c.Message = ""
			return true
		default:
			return false
		}
	})
}

// containerStatus keeps what a resize shows in, and the restarts by which a ReplicaSet picks pods to delete.
func containerStatus(s *v1.ContainerStatus) bool {
	*s = v1.ContainerStatus{
		Name:               s.Name,
		Ready:              s.Ready,
		RestartCount:       s.RestartCount,
		AllocatedResources: s.AllocatedResources,
		Resources:          s.Resources,
	}
	return s.RestartCount > 0 || s.AllocatedResources != nil || s.Resources != nil
}
