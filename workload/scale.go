package workload

import (
	"slices"
	"sort"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/controller"

	"github.com/kube-whatif/whatif/snapshot"
)

// unchanged reports whether applying the workload gives its controller nothing to do.
func (r *rollout) unchanged() bool {
	switch workload := r.workload.(type) {
	case *appsv1.DaemonSet:
		return r.same
	case *appsv1.StatefulSet:
		if r.same && firstOrdinal(workload) != firstOrdinal(r.live.(*appsv1.StatefulSet)) {
			return false
		}
	}
	return r.same && sizeOf(r.workload) == sizeOf(r.live)
}

// shed returns the pods that the controller deletes, and drops them from current.
func (r *rollout) shed() []*v1.Pod {
	set, ordered := r.workload.(*appsv1.StatefulSet)
	switch {
	case len(r.current) == 0:
	case ordered:
		r.current = slices.DeleteFunc(r.current, func(pod *v1.Pod) bool {
			i := ordinal(pod) - firstOrdinal(set)
			return i < 0 || i >= sizeOf(set)
		})
	case len(r.current) > sizeOf(r.workload):
		sortForDeletion(r.current)
		r.current = r.current[len(r.current)-sizeOf(r.workload):]
	}
	kept := sets.New(r.current...)
	return slices.DeleteFunc(slices.Clone(r.pods), func(pod *v1.Pod) bool {
		// A finished pod holds nothing but its name, which only a StatefulSet needs.
		return kept.Has(pod) || snapshot.Finished(pod) && !ordered
	})
}

// sortForDeletion puts first the pods that a ReplicaSet would give up first.
func sortForDeletion(pods []*v1.Pod) {
	onNode := map[string]int{}
	for _, pod := range pods {
		onNode[pod.Spec.NodeName]++
	}
	ranks := make([]int, len(pods))
	for i, pod := range pods {
		ranks[i] = onNode[pod.Spec.NodeName]
	}
	sort.Stable(controller.ActivePodsWithRanks{Pods: pods, Rank: ranks})
}

// missing returns the n replicas that a workload lacks after shed. Where the
// controller would choose random names, it avoids those that are taken.
func (r *rollout) missing(b *blueprint, n int, taken func(name string) bool) []replica {
	replicas := make([]replica, 0, n)
	if set, ok := r.workload.(*appsv1.StatefulSet); ok {
		running := sets.New[int]()
		for _, pod := range r.current {
			running.Insert(ordinal(pod))
		}
		for i := firstOrdinal(set); len(replicas) < n; i++ {
			if !running.Has(i) {
				replicas = append(replicas, b.numbered(i))
			}
		}
		return replicas
	}

	for i := 0; len(replicas) < n; i++ {
		if next := b.numbered(i); !taken(next.name) {
			replicas = append(replicas, next)
		}
	}
	if job, ok := r.workload.(*batchv1.Job); ok && isIndexed(job) {
		for i, index := range openIndexes(job, r.current, n) {
			replicas[i].index = index
		}
	}
	return replicas
}
