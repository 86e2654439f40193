package framework

import (
	"iter"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/parallel"
	"github.com/kube-whatif/whatif/snapshot"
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
		if firsts[i] = i; l == (likeness{}) || f.holdsSomethingFor(pods[i]) {
			continue
		}
		if first, found := seen[l]; found {
			firsts[i] = first
		} else {
			seen[l] = i
		}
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
	spec := t.forInTree(pod)
	key.Labels(spec.NodeSelector) // one pass over the map, where the message takes two
	spec.NodeSelector = nil
	key.Message(spec)
	for i := range pod.OwnerReferences {
		key.Message(&pod.OwnerReferences[i])
	}
	return key.Unique()
}

// oneOfAKind reports whether a pod has a past, or objects that go by its name.
func oneOfAKind(pod *v1.Pod) bool {
	return snapshot.Finished(pod) || pod.Status.NominatedNodeName != "" || len(pod.Spec.EphemeralContainers) > 0 ||
		len(pod.Spec.ResourceClaims) > 0 || hasEphemeralVolume(pod)
}

// holdsSomethingFor reports whether the snapshot has a nomination or a claim that
// is the pod's, though the pod does not say so.
func (f *Framework) holdsSomethingFor(pod *v1.Pod) bool {
	if f.snapshot.HasNominations() {
		if stored, ok := snapshot.Get[*v1.Pod](f.snapshot, pod.Namespace, pod.Name); ok && stored.Status.NominatedNodeName != "" {
			return true
		}
	}
	return f.store.Len(deviceClassKind) > 0 && len(f.snapshot.DRA().ClaimsOwnedBy(snapshot.WithUID(pod).UID)) > 0
}

// repeats reports whether each replica of the pod would have this same cycle, and
// counting it on its node would be all of binding it. A volume claim is out because
// VolumeRestrictions skips only its first user.
func (c *Cycle) repeats() bool {
	reserves := func(pl *plugin) bool { return !pl.skippedIn(c) }
	return c.shape != nil && len(c.f.registry) == 0 && !c.nominees && c.local == len(c.filters) &&
		!slices.ContainsFunc(c.profile.reserve, reserves) && !oneOfAKind(c.pod) && len(snapshot.VolumeClaimsOf(c.pod)) == 0
}

// Room returns how many replicas of the pod, up to most, fit one after another on
// the node that Find has just returned. It writes nothing. It returns 0 if only
// binding them can tell: if they reserve something, or a filter reads other nodes.
func (c *Cycle) Room(node *NodeInfo, most int) (int, error) {
	if err := c.check(); err != nil || most < 1 || !c.repeats() {
		return 0, err
	}
	if most == 1 {
		return 1, nil
	}
	crowded, replica := node.Snapshot(), c.f.nodes.PodInfo(c.pod)
	for n := 1; n < most; n++ {
		crowded.AddPodInfo(replica)
		if status, err := c.outcome(c.runFilters(c.filters, c.state, crowded)); status != nil || err != nil {
			return n, err
		}
	}
	return most, nil
}
