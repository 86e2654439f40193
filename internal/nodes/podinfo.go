package nodes

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
)

// PodInfos makes PodInfos. Parsing a pod's affinity terms and summing its
// requests costs more than placing it, so pods with equal inputs share the
// results. The zero value is ready.
type PodInfos struct {
	key       memo.Key
	templates memo.Cache[framework.PodInfo]
}

// For returns the PodInfo of pod, with its requests already summed.
func (p *PodInfos) For(pod *v1.Pod) *framework.PodInfo {
	p.key.Reset()
	WriteRequests(&p.key, pod)
	if affinity := pod.Spec.Affinity; affinity != nil && (affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil) {
		p.key.String(pod.Namespace)
		p.key.Message(&v1.Affinity{PodAffinity: affinity.PodAffinity, PodAntiAffinity: affinity.PodAntiAffinity})
	}
	template, found := p.templates.Get(&p.key)
	if !found {
		// Like the scheduler's cache, do without terms that do not parse.
		parsed, _ := framework.NewPodInfo(pod)
		parsed.CalculateResource()
		*template = *parsed
		template.Pod = nil
	}
	info := *template
	info.Pod = pod
	return &info
}

// WriteRequests writes everything that PodInfo.CalculateResource reads.
func WriteRequests(key *memo.Key, pod *v1.Pod) {
	for _, containers := range [...][]v1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		key.Int(len(containers))
		for i := range containers {
			container := &containers[i]
			writeResources(key, container.Resources.Requests)
			key.Bool(container.RestartPolicy != nil && *container.RestartPolicy == v1.ContainerRestartPolicyAlways)
			status := statusOf(pod, container.Name)
			key.Bool(status != nil)
			if status != nil {
				writeResources(key, status.AllocatedResources)
				writeRequirements(key, status.Resources)
			}
		}
	}
	writeResources(key, pod.Spec.Overhead)
	writeRequirements(key, pod.Spec.Resources)
	writeRequirements(key, pod.Status.Resources)
	writeResources(key, pod.Status.AllocatedResources)
	key.Bool(resourcehelper.IsPodResizeInfeasible(pod))
	key.Int(len(pod.Status.NodeAllocatableResourceClaimStatuses))
	for i := range pod.Status.NodeAllocatableResourceClaimStatuses {
		key.Message(pod.Status.NodeAllocatableResourceClaimStatuses[i].DeepCopy())
	}
}

func statusOf(pod *v1.Pod, container string) *v1.ContainerStatus {
	for _, statuses := range [...][]v1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		for i := range statuses {
			if statuses[i].Name == container {
				return &statuses[i]
			}
		}
	}
	return nil
}

func writeRequirements(key *memo.Key, requirements *v1.ResourceRequirements) {
	key.Bool(requirements != nil)
	if requirements != nil {
		writeResources(key, requirements.Requests)
	}
}

func writeResources(key *memo.Key, list v1.ResourceList) {
	key.Bool(list != nil)
	key.Int(len(list))
	if len(list) == 0 {
		return
	}
	cpu, hasCPU := list[v1.ResourceCPU]
	memory, hasMemory := list[v1.ResourceMemory]
	usual := len(list) == 2 && hasCPU && hasMemory
	key.Bool(usual)
	if usual {
		key.Quantity(cpu)
		key.Quantity(memory)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(list)) {
		key.String(string(name))
		key.Quantity(list[name])
	}
}
