package snapshot

import (
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/kube-whatif/whatif/internal/store"
)

// Finished reports whether a pod has succeeded or failed, and so holds nothing.
func Finished(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed
}

func takesRoom(pod *v1.Pod) bool { return pod.Spec.NodeName != "" && !Finished(pod) }

func pending(pod *v1.Pod) bool { return pod.Spec.NodeName == "" && !Finished(pod) }

// VolumeClaimsOf returns the names of the PersistentVolumeClaims that a pod
// mounts, those of its ephemeral volumes too.
func VolumeClaimsOf(pod *v1.Pod) (names []string) {
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, ephemeral.VolumeClaimName(pod, volume))
		}
	}
	return names
}

// allPods is the only key of an index that is a plain set of pods.
const allPods = ""

var (
	finishedByNode = store.NewIndex(func(pod *v1.Pod) []string {
		if !Finished(pod) {
			return nil
		}
		return store.KeyIf(pod.Spec.NodeName)
	})
	pendingPods = store.NewIndex(func(pod *v1.Pod) []string {
		if !pending(pod) {
			return nil
		}
		return []string{allPods}
	})
	daemonPods = store.NewIndex(func(pod *v1.Pod) []string {
		if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind != "DaemonSet" || !takesRoom(pod) {
			return nil
		}
		return []string{allPods}
	})
	nominatedByNode = store.NewIndex(func(pod *v1.Pod) []string {
		if !pending(pod) {
			return nil
		}
		return store.KeyIf(pod.Status.NominatedNodeName)
	})
)

// PodsOn returns the pods on a node, finished ones too, by namespace and name.
func (s *Snapshot) PodsOn(node string) []*v1.Pod {
	info := s.nodes.Get(node)
	if info == nil {
		return nil
	}
	pods := finishedByNode.Find(s.store, node)
	for _, pod := range info.Pods {
		pods = append(pods, pod.GetPod())
	}
	slices.SortFunc(pods, store.Compare)
	return pods
}

// Pending returns the pods that wait for a node, by namespace and name.
func (s *Snapshot) Pending() []*v1.Pod { return pendingPods.Find(s.store, allPods) }

// DaemonPods yields the unfinished pods that DaemonSets have bound to nodes, in no
// particular order.
func (s *Snapshot) DaemonPods() iter.Seq[*v1.Pod] { return daemonPods.Each(s.store, allPods) }

// Nominated returns the pending pods that are nominated to a node.
func (s *Snapshot) Nominated(node string) []*v1.Pod { return nominatedByNode.Find(s.store, node) }

// HasNominations reports whether any pending pod is nominated to a node.
func (s *Snapshot) HasNominations() bool { return !nominatedByNode.Empty(s.store) }
