package testutils

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// PodOption changes a pod.
type PodOption = func(*v1.Pod)

// epoch is every time that a builder sets, so that objects compare equal.
var epoch = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// Pod returns a pending pod with one container that requests nothing.
func Pod(name string, options ...PodOption) *v1.Pod {
	return with(&v1.Pod{
		ObjectMeta: namespaced(name),
		Spec: v1.PodSpec{
			SchedulerName: v1.DefaultSchedulerName,
			Containers:    []v1.Container{{Name: "main", Image: "registry.example/app:1"}},
		},
		Status: v1.PodStatus{Phase: v1.PodPending},
	}, options)
}

// Pods returns replicas called app-0, app-1 and so on, labelled app=app.
func Pods(app string, replicas int, options ...PodOption) []*v1.Pod {
	pods := make([]*v1.Pod, replicas)
	for i := range pods {
		pods[i] = with(Pod(fmt.Sprintf("%s-%d", app, i), Labels("app="+app)), options)
	}
	return pods
}

// Requests sets what the first container requests, as in "cpu=1,memory=2Gi".
func Requests(resources string) PodOption {
	return func(pod *v1.Pod) { pod.Spec.Containers[0].Resources.Requests = Resources(resources) }
}

// Labels adds labels to a pod, as in "app=web,tier=front".
func Labels(list string) PodOption {
	return func(pod *v1.Pod) { pod.Labels = labels.Merge(pod.Labels, pairs(list)) }
}

// Image sets the first container's image.
func Image(name string) PodOption { return func(pod *v1.Pod) { pod.Spec.Containers[0].Image = name } }

// On makes a pod run on a node.
func On(node string) PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.NodeName, pod.Status.Phase, pod.Status.StartTime = node, v1.PodRunning, &metav1.Time{Time: epoch}
	}
}

// NominatedTo nominates a pending pod to a node, as preemption does.
func NominatedTo(node string) PodOption {
	return func(pod *v1.Pod) { pod.Status.NominatedNodeName = node }
}

// Terminating marks a pod as being deleted.
func Terminating() PodOption {
	return func(pod *v1.Pod) { pod.DeletionTimestamp = &metav1.Time{Time: epoch} }
}

// Priority sets a pod's priority.
func Priority(priority int32) PodOption {
	return func(pod *v1.Pod) { pod.Spec.Priority = new(priority) }
}

// OwnedBy makes a ReplicaSet the pod's controller.
func OwnedBy(owner *appsv1.ReplicaSet) PodOption {
	return func(pod *v1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	}
}

// Tolerates tolerates every taint with this key.
func Tolerates(key string) PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, v1.Toleration{Key: key, Operator: v1.TolerationOpExists})
	}
}

// NodeSelector requires node labels, as in "disk=ssd".
func NodeSelector(list string) PodOption {
	return func(pod *v1.Pod) { pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, pairs(list)) }
}

// HostPort takes a TCP port on the node.
func HostPort(port int32) PodOption {
	return func(pod *v1.Pod) {
		container := &pod.Spec.Containers[0]
		container.Ports = append(container.Ports, v1.ContainerPort{ContainerPort: port, HostPort: port, Protocol: v1.ProtocolTCP})
	}
}

// Spread requires the selected pods to be spread over a topology key.
func Spread(topologyKey string, maxSkew int32, selector string) PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, v1.TopologySpreadConstraint{
			TopologyKey: topologyKey, MaxSkew: maxSkew, LabelSelector: Selector(selector), WhenUnsatisfiable: v1.DoNotSchedule,
		})
	}
}

// Affinity requires a selected pod in the same domain of a topology key.
func Affinity(topologyKey, selector string) PodOption {
	return func(pod *v1.Pod) {
		terms := &ensure(&ensure(&pod.Spec.Affinity).PodAffinity).RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, v1.PodAffinityTerm{TopologyKey: topologyKey, LabelSelector: Selector(selector)})
	}
}

// AntiAffinity forbids a selected pod in the same domain of a topology key.
func AntiAffinity(topologyKey, selector string) PodOption {
	return func(pod *v1.Pod) {
		terms := &ensure(&ensure(&pod.Spec.Affinity).PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, v1.PodAffinityTerm{TopologyKey: topologyKey, LabelSelector: Selector(selector)})
	}
}

// Mounts mounts a PersistentVolumeClaim.
func Mounts(claim string) PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: claim, VolumeSource: v1.VolumeSource{
			PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
}

// Claims uses a ResourceClaim in the first container.
func Claims(claim string) PodOption {
	return func(pod *v1.Pod) {
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, v1.PodResourceClaim{Name: claim, ResourceClaimName: new(claim)})
		resources := &pod.Spec.Containers[0].Resources
		resources.Claims = append(resources.Claims, v1.ResourceClaim{Name: claim})
	}
}

// MemberOf puts a pod in a PodGroup.
func MemberOf(group string) PodOption {
	return func(pod *v1.Pod) { pod.Spec.SchedulingGroup = &v1.PodSchedulingGroup{PodGroupName: new(group)} }
}

func ensure[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
