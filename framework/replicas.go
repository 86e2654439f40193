package framework

import (
	"iter"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/parallel"
)

// podsPerBatch is the fewest pods that are worth a goroutine.
const podsPerBatch = 256

// Replicas returns, for each pod, the index of the first of the pods that the
// plugins are sure to treat like it. That may be its own.
func (f *Framework) Replicas(pods []*v1.Pod) []int {
	likenesses := make([]likeness, len(pods))
	if !f.plain && len(f.registry) == 0 {
		parallel.Share(len(pods), podsPerBatch, func(indexes iter.Seq[int]) {
			var key memo.Key
			var t trimmer
			for i := range indexes {
				likenesses[i] = likenessOf(pods[i], &key, &t)
			}
		})
	}
	firsts, seen := make([]int, len(pods)), map[likeness]int{}
	for i, l := range likenesses {
		first, found := seen[l]
		if !found || l == (likeness{}) {
			first, seen[l] = i, i
		}
		firsts[i] = first
	}
	return firsts
}

// A likeness is all that in-tree plugins read of a pod, or zero if no other pod can be like it.
type likeness = unique.Handle[string]

func likenessOf(pod *v1.Pod, key *memo.Key, t *trimmer) likeness {
	if oneOfAKind(pod) {
		return likeness{}
	}
	key.Reset()
	key.String(pod.Namespace)
	key.Labels(pod.Labels)
	nodes.WriteRequests(key, pod)
	key.Message(t.forInTree(pod))
	for i := range pod.OwnerReferences {
		key.Message(&pod.OwnerReferences[i])
	}
	return key.Unique()
}

// oneOfAKind reports whether a pod has a past, or objects that go by its name.
func oneOfAKind(pod *v1.Pod) bool {
	return pod.Status.NominatedNodeName != "" || len(pod.Spec.EphemeralContainers) > 0 ||
		len(pod.Spec.ResourceClaims) > 0 || pod.Status.ExtendedResourceClaimStatus != nil ||
		slices.ContainsFunc(pod.Spec.Volumes, func(volume v1.Volume) bool { return volume.Ephemeral != nil })
}

// Room returns how many replicas of the pod, up to most, fit one after another on
// the node that Find has just returned. It writes nothing. It returns 0 unless
// they reserve nothing and meet only filters that read the one node: then each
// would have this same cycle, and counting it on the node is all of binding it.
func (c *Cycle) Room(node *NodeInfo, most int) (int, error) {
	reserves := func(pl *plugin) bool { return !pl.skippedIn(c) }
	if c.shape == nil || c.nominees || c.local < len(c.filters) || len(c.f.registry) > 0 || slices.ContainsFunc(c.profile.reserve, reserves) {
		return 0, nil
	}
	if most == 1 {
		return 1, c.check()
	}
	crowded, replica := node.Snapshot(), c.f.nodes.PodInfo(c.pod)
	for n := 1; n < most; n++ {
		crowded.AddPodInfo(replica)
		if status, err := c.outcome(c.runFilters(c.filters, c.state, crowded)); status != nil || err != nil {
			return n, err
		}
	}
	return most, c.check()
}
