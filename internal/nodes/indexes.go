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
	if x.images != nil {
		clone.images = new(x.images.Clone())
	}
	if x.priorities != nil {
		clone.priorities = new(x.priorities.Clone())
	}
	if x.claims != nil {
		clone.claims = new(x.claims.Clone())
	}
	if x.ephemeral != nil {
		clone.ephemeral = new(x.ephemeral.Clone())
	}
	return clone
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
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.indexes.claims == nil {
		t.indexes.claims = new(cow.Map[string, int])
		for _, info := range t.infos {
			for key, pods := range info.PVCRefCounts {
				cow.Count(t.indexes.claims, key, pods)
			}
		}
	}
	_, found := t.indexes.claims.Get(claim)
	return found
}

// MountsEphemeral is Mounts for the claims of ephemeral volumes, which the
// scheduler leaves out of a node's claims.
func (t *Table) MountsEphemeral(claim string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.indexes.ephemeral == nil {
		t.indexes.ephemeral = new(cow.Map[string, int])
		for _, info := range t.infos {
			for _, pod := range info.Pods {
				countEphemeral(t.indexes.ephemeral, pod.GetPod(), +1)
			}
		}
	}
	_, found := t.indexes.ephemeral.Get(claim)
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
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.indexes.priorities == nil {
		t.indexes.priorities = new(cow.Map[int32, int])
		for _, info := range t.infos {
			for _, pod := range info.Pods {
				cow.Count(t.indexes.priorities, corev1helpers.PodPriority(pod.GetPod()), +1)
			}
		}
	}
	lowest := int32(math.MaxInt32)
	for priority := range t.indexes.priorities.All() {
		lowest = min(lowest, priority)
	}
	return lowest
}

// NodesWithImage returns the number of nodes that list an image by this name.
func (t *Table) NodesWithImage(name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.indexes.images == nil {
		t.indexes.images = new(cow.Map[string, int])
		for _, info := range t.infos {
			countImages(t.indexes.images, info.Node(), +1)
		}
	}
	n, _ := t.indexes.images.Get(name)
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
