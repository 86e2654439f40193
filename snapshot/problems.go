package snapshot

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"github.com/kube-whatif/whatif/internal/store"
)

// Problem is a reference from a pod to an object that is not in the snapshot.
type Problem struct {
	Pod *v1.Pod
	// Kind and Name say what is missing.
	Kind, Name string
}

// String describes the problem.
func (p Problem) String() string {
	return fmt.Sprintf("%s refers to %s %s, which is missing", store.IDOf(p.Pod), p.Kind, p.Name)
}

// Problems returns the missing nodes and claims of pods that have not finished.
// A pod on a missing node takes no room until the node is added.
func (s *Snapshot) Problems() []Problem {
	var problems []Problem
	check := func(pod *v1.Pod, kind *store.Kind, name string) {
		if s.store.Lookup(kind.ID(pod.Namespace, name)) == nil {
			problems = append(problems, Problem{pod, kind.String(), name})
		}
	}
	for _, object := range s.store.All(store.KindFor[*v1.Pod]()) {
		pod := object.(*v1.Pod)
		if Finished(pod) {
			continue
		}
		if pod.Spec.NodeName != "" {
			check(pod, store.KindFor[*v1.Node](), pod.Spec.NodeName)
		}
		for _, name := range VolumeClaimsOf(pod) {
			check(pod, store.KindFor[*v1.PersistentVolumeClaim](), name)
		}
		for name := range resourceclaim.PodClaims(pod) {
			check(pod, store.KindFor[*resourcev1.ResourceClaim](), name)
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return store.Compare(a.Pod, b.Pod) })
	return problems
}
