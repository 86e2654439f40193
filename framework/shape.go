package framework

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
)

// A shape is all the pods that the local plugins cannot tell apart, and what
// those plugins have said about them.
type shape struct {
	preFilter, preScore []recording // by plugin index
	verdicts            verdicts
	sizeless            *verdicts // shared by the shapes that differ only in their requests
	evictions           evictions
}

// maxPages bounds the verdicts of all shapes to about 35 MB.
const maxPages = 16 << 10

type shapes struct {
	cache      memo.Cache[shape]
	sizeless   memo.Cache[verdicts]
	pages      int
	classesAt  uint64 // device classes decide which resources the plugins count
	containers []v1.Container
	spec       v1.PodSpec
	affinity   v1.Affinity
}

func (s *shapes) of(f *Framework, pod *v1.Pod, plugins int) *shape {
	if resourcehelper.IsPodResizeDeferred(pod) {
		return nil // the plugins look such a pod up on its node
	}
	if version := f.store.Version(deviceClassKind); version != s.classesAt || s.pages > maxPages {
		s.cache.Clear()
		s.sizeless.Clear()
		s.classesAt, s.pages = version, 0
	}
	f.key.Reset()
	nodes.WriteRequests(&f.key, pod)
	f.key.Message(s.trim(pod))
	found, known := s.cache.Get(&f.key)
	if known {
		found.verdicts.enabled = true // a shape seen once is not worth the memory
		return found
	}
	recordings, fresh := make([]recording, 2*plugins), verdicts{table: f.nodes, allocated: &s.pages, filters: -1}
	*found = shape{preFilter: recordings[:plugins], preScore: recordings[plugins:], verdicts: fresh}
	f.key.Reset()
	f.key.Message(&s.spec)
	if found.sizeless, known = s.sizeless.Get(&f.key); !known {
		*found.sizeless = fresh
	}
	found.sizeless.enabled = known
	return found
}

// trim returns the pod's spec without what local plugins are known not to read,
// so that a field which the API gains keeps pods apart until we know better.
func (s *shapes) trim(pod *v1.Pod) *v1.PodSpec {
	spec := &s.spec
	*spec = pod.Spec
	spec.Volumes, spec.ResourceClaims, spec.TopologySpreadConstraints = nil, nil, nil
	spec.Hostname, spec.Subdomain, spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", "", "", ""
	spec.ImagePullSecrets, spec.SecurityContext, spec.SchedulingGroup, spec.Priority = nil, nil, nil, nil
	spec.Overhead, spec.Resources = nil, nil // written with the requests
	if spec.Affinity != nil {
		s.affinity.NodeAffinity = spec.Affinity.NodeAffinity
		spec.Affinity = &s.affinity
	}

	s.containers = append(append(s.containers[:0], spec.Containers...), spec.InitContainers...)
	spec.Containers, spec.InitContainers = s.containers[:len(spec.Containers)], s.containers[len(spec.Containers):]
	for i := range s.containers {
		c := &s.containers[i]
		c.Name, c.Image, c.WorkingDir, c.Command, c.Args, c.Env, c.EnvFrom = "", "", "", nil, nil, nil, nil
		c.VolumeMounts, c.VolumeDevices, c.SecurityContext, c.Lifecycle = nil, nil, nil, nil
		c.LivenessProbe, c.ReadinessProbe, c.StartupProbe = nil, nil, nil
		c.Resources = v1.ResourceRequirements{}
	}
	return spec
}

// A recording is what one PreFilter or PreScore call returned and wrote.
type recording struct {
	done    bool
	result  *fwk.PreFilterResult
	status  *fwk.Status
	entries []entry
}

// do replays the recording into the cycle, after making it if need be.
func (r *recording) do(c *Cycle, call func(*Cycle) (*fwk.PreFilterResult, *fwk.Status)) (*fwk.PreFilterResult, *fwk.Status) {
	if r.done {
		c.state.replay(r.entries)
		return r.result, r.status
	}
	before := len(c.state.entries)
	r.result, r.status = call(c)
	r.done, r.entries = r.status.Code() != fwk.Error, slices.Clone(c.state.entries[before:])
	return r.result, r.status
}
