package framework

import (
	"context"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/store"
)

// spread is the shortcut for PodTopologySpread.
//
// The plugin's filter state is a sum over nodes, but its AddPod and RemovePod
// are exact only for one node. So the sums are kept here: each term comes from
// the real PreFilter, run on just the nodes and pods that changed.
type spread struct {
	f        *Framework
	plugin   *podtopologyspread.PodTopologySpread
	lister   *excerptLister
	pod      *v1.Pod // whose Services the plugin is asking for
	censuses memo.Cache[census]
	tallies  memo.Cache[spreadTally]
	scoring  spreadScoring
}

func newSpread(f *Framework, h *handle) *spread {
	s := &spread{
		f:        f,
		censuses: memo.Cache[census]{Limit: 128},
		tallies:  memo.Cache[spreadTally]{Limit: 1024},
		scoring:  spreadScoring{standIns: memo.Cache[standIns]{Limit: 16}, crowds: memo.Cache[crowd]{Limit: 64}},
	}
	s.lister = newExcerptLister(f)
	h.lister, h.hub = s.lister, f.newHub(true)
	h.hub.Narrow(store.KindFor[*v1.Service](), s.services)
	return s
}

func (s *spread) attach(pl *plugin) {
	s.plugin = pl.instance.(*podtopologyspread.PodTopologySpread)
	if s.layoutIsKnown() {
		pl.preFilter, pl.preScore, pl.shownAs = s.preFilter, s.preScore, s.shownAs
		return
	}
	// Another version of the plugin gets the whole cluster.
	pl.preScore = func(c *Cycle, feasible []fwk.NodeInfo) *fwk.Status {
		s.lister.list, _ = s.f.nodes.Lister().List()
		return s.plugin.PreScore(c.ctx, c.state, c.pod, feasible)
	}
}

// servicesBySelector files a Service under one label that it selects by.
var servicesBySelector = store.NewIndex(func(service *v1.Service) []string {
	if len(service.Spec.Selector) == 0 {
		return nil // it adds nothing to a pod's default selector
	}
	key := slices.Min(slices.Collect(maps.Keys(service.Spec.Selector)))
	return []string{labelKey(service.Namespace, key, service.Spec.Selector[key])}
})

func labelKey(scope, key, value string) string { return scope + " " + key + "=" + value }

func labelKeys(scope string, labels map[string]string) []string {
	keys := make([]string, 0, len(labels)+1)
	for key, value := range labels {
		keys = append(keys, labelKey(scope, key, value))
	}
	return keys
}

func (s *spread) services(namespace string) ([]store.Object, bool) {
	if s.pod == nil {
		return nil, false
	}
	return asObjects(servicesBySelector.Find(s.f.store, labelKeys(namespace, s.pod.Labels)...)), true
}

func asObjects[T store.Object](typed []T) []store.Object {
	objects := make([]store.Object, len(typed))
	for i, object := range typed {
		objects[i] = object
	}
	return objects
}

// preFilter runs the real one on no nodes, which resolves the constraints, and
// then fills in the sums.
func (s *spread) preFilter(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
	s.pod = c.pod
	if _, status := s.plugin.PreFilter(c.ctx, c.state, c.pod, nil); !status.IsSuccess() {
		return nil, status
	}
	// What outlives the cycle must not be cut short with it.
	ctx := context.WithoutCancel(c.ctx)
	filterState := spreadStateIn(c.state, spreadFilterKey)
	constraints := filterState.constraints()
	domains := s.censusOf(ctx, c.pod, constraints)
	tally := s.tallyOf(ctx, c.pod, constraints)
	for i, counts := range tally.counts {
		filterState.set(i, counts, tally.twoSmallest(i, domains[i]))
	}
	return nil, nil
}

// count returns what the real PreFilter counts on nodes, for each constraint.
// The pod has been through it once, so it does not fail.
func (s *spread) count(ctx context.Context, pod *v1.Pod, nodes []fwk.NodeInfo) []map[string]int {
	var scratch state
	s.plugin.PreFilter(ctx, &scratch, pod, nodes)
	return spreadStateIn(&scratch, spreadFilterKey).counts()
}

func (s *spread) matches(namespace string, constraints []constraint) (matches excerpt) {
	for i, c := range constraints {
		repeated := i > 0 && c.selectorText == constraints[i-1].selectorText
		if !c.selector.Empty() && !repeated { // the plugin counts nothing for an empty one
			matches.add(s.f.nodes, s.f.nodes.Candidates(c.selector, []string{namespace}))
		}
	}
	return matches
}
