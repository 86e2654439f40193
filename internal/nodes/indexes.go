package nodes

import (
	"math"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/storage/ephemeral"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/cow"
)

// indexes are each nil until first used, and follow every event from then on.
type indexes struct {
	labels     *labelIndex
	terms      *termIndex
	images     *cow.Map[string, int] // nodes that have each image
	priorities *cow.Map[int32, int]  // pods of each priority
	claims     *cow.Map[string, int] // pods that mount each PersistentVolumeClaim
	ephemeral  *cow.Map[string, int] // the same, for the claims of ephemeral volumes
}

func (x *indexes) clone() (clone indexes) {
	if x.labels != nil {
		clone.labels = x.labels.clone()
	}
	if x.terms != nil {
		clone.terms = x.terms.clone()
	}
	clone.images, clone.priorities = cloneCounts(x.images), cloneCounts(x.priorities)
	clone.claims, clone.ephemeral = cloneCounts(x.claims), cloneCounts(x.ephemeral)
	return clone
}

func cloneCounts[K comparable](counts *cow.Map[K, int]) *cow.Map[K, int] {
	if counts == nil {
		return nil
	}
	return new(counts.Clone())
}

// builtCounts returns an index of counts, which on first use it has count fill from each node.
func builtCounts[K comparable](t *Table, index **cow.Map[K, int], count func(*cow.Map[K, int], *Info)) *cow.Map[K, int] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if *index == nil {
		*index = new(cow.Map[K, int])
		for _, info := range t.infos {
			count(*index, info)
		}
	}
	return *index
}

func (x *indexes) apply(event Event) {
	if x.images != nil {
		event.EachNode(func(node *Info, delta int) { countImages(x.images, node.Node(), delta) })
	}
	if event.Pods == nil && event.Old != nil && event.New != nil {
		return // the node has kept its pods
	}
	event.EachPod(func(_ *Info, pod fwk.PodInfo, delta int) {
		if x.labels != nil {
			x.labels.update(pod, delta)
		}
		if x.terms != nil {
			x.terms.update(pod, delta)
		}
		if x.priorities != nil {
			cow.Count(x.priorities, corev1helpers.PodPriority(pod.GetPod()), delta)
		}
		if x.ephemeral != nil {
			countEphemeral(x.ephemeral, pod.GetPod(), delta)
		}
		if x.claims != nil {
			for key := range framework.PodPVCKeys(pod.GetPod()) {
				cow.Count(x.claims, key, delta)
			}
		}
	})
}

// Mounts reports whether a pod on a node mounts the PersistentVolumeClaim with
// this "namespace/name".
func (t *Table) Mounts(claim string) bool {
	_, found := builtCounts(t, &t.indexes.claims, func(counts *cow.Map[string, int], info *Info) {
		for key, pods := range info.PVCRefCounts {
			cow.Count(counts, key, pods)
		}
	}).Get(claim)
	return found
}

// MountsEphemeral is Mounts for the claims of ephemeral volumes, which the
// scheduler leaves out of a node's claims.
func (t *Table) MountsEphemeral(claim string) bool {
	_, found := builtCounts(t, &t.indexes.ephemeral, func(counts *cow.Map[string, int], info *Info) {
		for _, pod := range info.Pods {
			countEphemeral(counts, pod.GetPod(), +1)
		}
	}).Get(claim)
	return found
}

func countEphemeral(counts *cow.Map[string, int], pod *v1.Pod, delta int) {
	for i := range pod.Spec.Volumes {
		if volume := &pod.Spec.Volumes[i]; volume.Ephemeral != nil {
			cow.Count(counts, framework.GetNamespacedName(pod.Namespace, ephemeral.VolumeClaimName(pod, volume)), delta)
		}
	}
}

// LowestPriority returns the lowest priority of any pod on a node.
func (t *Table) LowestPriority() int32 {
	priorities := builtCounts(t, &t.indexes.priorities, func(counts *cow.Map[int32, int], info *Info) {
		for _, pod := range info.Pods {
			cow.Count(counts, corev1helpers.PodPriority(pod.GetPod()), +1)
		}
	})
	lowest := int32(math.MaxInt32)
	for priority := range priorities.All() {
		lowest = min(lowest, priority)
	}
	return lowest
}

// NodesWithImage returns the number of nodes that list an image by this name.
func (t *Table) NodesWithImage(name string) int {
	n, _ := builtCounts(t, &t.indexes.images, func(counts *cow.Map[string, int], info *Info) {
		countImages(counts, info.Node(), +1)
	}).Get(name)
	return n
}

func countImages(counts *cow.Map[string, int], node *v1.Node, delta int) {
	if len(node.Status.Images) == 0 {
		return
	}
	names := sets.New[string]()
	for _, image := range node.Status.Images {
		names.Insert(image.Names...)
	}
	for name := range names {
		cow.Count(counts, name, delta)
	}
}
