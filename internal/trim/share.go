package trim

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"unique"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Sharer makes the equal parts of objects share memory. The zero value is ready,
// and safe for concurrent use.
type Sharer struct {
	firstPods sync.Map // by family
}

type family struct{ namespace, owner string }

// Share points parts of a trimmed object at equal parts of earlier ones. From then
// on, nobody may write to the object.
func (s *Sharer) Share(object metav1.Object) {
	switch o := object.(type) {
	case *v1.Pod:
		s.sharePod(o)
	case *v1.Node:
		for _, image := range o.Status.Images {
			for i, name := range image.Names {
				image.Names[i] = unique.Make(name).Value()
			}
		}
	}
}

func (s *Sharer) sharePod(pod *v1.Pod) {
	spec, status := &pod.Spec, &pod.Status
	var first *v1.Pod
	if len(pod.OwnerReferences) > 0 {
		// Others may read the pod once it is stored, so it is finished first.
		key := family{pod.Namespace, pod.OwnerReferences[0].Name}
		stored, ok := s.firstPods.Load(key)
		if !ok {
			defer s.firstPods.Store(key, pod)
		}
		first, _ = stored.(*v1.Pod)
	}
	if first != nil {
		shareMap(&pod.Labels, first.Labels)
		shareMap(&pod.Annotations, first.Annotations)
		shareMap(&spec.NodeSelector, first.Spec.NodeSelector)
		share(&pod.OwnerReferences, &first.OwnerReferences)
		share(&spec.InitContainers, &first.Spec.InitContainers)
		share(&spec.Containers, &first.Spec.Containers)
		share(&spec.Volumes, &first.Spec.Volumes)
		share(&spec.Affinity, &first.Spec.Affinity)
		share(&spec.Tolerations, &first.Spec.Tolerations)
		share(&spec.TopologySpreadConstraints, &first.Spec.TopologySpreadConstraints)
		share(&spec.SecurityContext, &first.Spec.SecurityContext)
	}
	shareResources(status.InitContainerStatuses, spec.InitContainers)
	shareResources(status.ContainerStatuses, spec.Containers)
	if first != nil {
		share(&status.InitContainerStatuses, &first.Status.InitContainerStatuses)
		share(&status.ContainerStatuses, &first.Status.ContainerStatuses)
		shareMap(&status.AllocatedResources, first.Status.AllocatedResources)
		share(&status.Resources, &first.Status.Resources)
	}
}

// shareResources uses that a status repeats its container's resources, except during a resize.
func shareResources(statuses []v1.ContainerStatus, containers []v1.Container) {
	const mostContainers = 64 // keeps the search from growing with the square of a pod's size
	containers = containers[:min(len(containers), mostContainers)]
	for i := range statuses {
		status := &statuses[i]
		at := slices.IndexFunc(containers, func(c v1.Container) bool { return c.Name == status.Name })
		if at < 0 {
			continue
		}
		wanted := &containers[at].Resources
		shareMap(&status.AllocatedResources, wanted.Requests)
		if status.Resources != nil {
			shareMap(&status.Resources.Requests, wanted.Requests)
			shareMap(&status.Resources.Limits, wanted.Limits)
		}
	}
}

func share[T any](part, other *T) {
	if reflect.DeepEqual(part, other) {
		*part = *other
	}
}

func shareMap[M ~map[K]V, K, V comparable](part *M, other M) {
	if len(other) > 0 && maps.Equal(*part, other) {
		*part = other
	}
}
