package framework

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
)

// affinityWeights is what PreScore summed at some point for a class of pods.
//
// The plugin's state is private and cannot be added to. But a raw score is a plain
// sum over pods, so it is the score by this state plus that by the pods which have
// come since. When those are many, or any pod has gone, the state is made anew.
type affinityWeights struct {
	state *state // nil if the plugin skipped
	at    nodes.Position
	pods  int
}

func (a *affinity) preScore(c *Cycle, _ []fwk.NodeInfo) *fwk.Status {
	if a.latest = nil; !a.mayConcern(nodes.Scores, c.pod) {
		return a.weigh(c, c.state, nil)
	}
	a.weights.Follow(a.f.store.Version(namespaceKind))
	a.writeClass(c.pod, func(key string) bool { return a.f.nodes.TermsRead(nodes.Scores, key) })
	w, _ := a.weights.Get(&a.f.key)
	newcomers, ok := a.newcomers(w)
	if !ok {
		relevant, fresh := a.weighed(c.pod), &state{}
		*w = affinityWeights{}
		status := a.weigh(c, fresh, relevant.list)
		if !status.IsSuccess() {
			return status
		}
		*w = affinityWeights{fresh, a.f.nodes.Now(), relevant.pods}
	}
	c.state.replay(w.state.entries)
	if len(newcomers) == 0 {
		return nil
	}
	latest := &state{}
	switch status := a.weigh(c, latest, newcomers); {
	case status.IsSuccess():
		a.latest = latest
	case !status.IsSkip():
		return status
	}
	return nil
}

// newcomers returns the pods that have come since some weights were summed, or
// false if it is time to sum anew. Letting them grow to the square root of the
// others' number spends as long on each part.
func (a *affinity) newcomers(w *affinityWeights) (list []fwk.NodeInfo, ok bool) {
	events, ok := a.f.nodes.Since(w.at)
	if !ok || w.state == nil || len(events)*len(events) > 2*w.pods {
		return nil, false
	}
	for _, event := range events {
		if event.Delta <= 0 {
			return nil, false
		}
		list = append(list, &thinNode{event.New, event.Pods})
	}
	return list, true
}

// weighed returns the pods that may add to a pod's scores.
func (a *affinity) weighed(pod *v1.Pod) (relevant excerpt) {
	relevant.add(a.f.nodes, a.f.nodes.TermOwners(nodes.Scores, pod))
	info := a.f.nodes.PodInfo(pod)
	for _, term := range slices.Concat(info.GetPreferredAffinityTerms(), info.GetPreferredAntiAffinityTerms()) {
		a.addMatches(&relevant, term.AffinityTerm)
	}
	return relevant
}

// weigh runs PreScore on some pods. What outlives the cycle must not be cut short with it.
func (a *affinity) weigh(c *Cycle, into *state, pods []fwk.NodeInfo) *fwk.Status {
	a.lister.list = pods
	return a.plugin.PreScore(context.WithoutCancel(c.ctx), into, c.pod, nil)
}

func (a *affinity) score(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	score, status := a.plugin.Score(ctx, state, pod, node)
	if a.latest == nil || !status.IsSuccess() {
		return score, status
	}
	more, status := a.plugin.Score(ctx, a.latest, pod, node)
	return score + more, status
}
