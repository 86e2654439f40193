package framework

import (
	"context"
	"reflect"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
)

const (
	spreadFilterKey fwk.StateKey = "PreFilter" + podtopologyspread.Name
	spreadScoreKey  fwk.StateKey = "PreScore" + podtopologyspread.Name
)

// spreadState reaches the exported fields of PodTopologySpread's cycle states,
// whose types are private.
type spreadState struct{ reflect.Value }

// A constraint is a topology spread constraint as the plugin has resolved it.
type constraint struct {
	topologyKey                  string
	selector                     labels.Selector
	selectorText                 string
	affinityPolicy, taintsPolicy v1.NodeInclusionPolicy
}

func spreadStateIn(s *state, key fwk.StateKey) spreadState {
	return spreadState{reflect.ValueOf(s.entries[s.find(key)].data).Elem()}
}

func (s spreadState) constraints() []constraint {
	list := s.FieldByName("Constraints")
	constraints := make([]constraint, list.Len())
	for i := range constraints {
		field := list.Index(i).FieldByName
		selector := field("Selector").Interface().(labels.Selector)
		constraints[i] = constraint{
			topologyKey:    field("TopologyKey").String(),
			selector:       selector,
			selectorText:   selector.String(),
			affinityPolicy: field("NodeAffinityPolicy").Interface().(v1.NodeInclusionPolicy),
			taintsPolicy:   field("NodeTaintsPolicy").Interface().(v1.NodeInclusionPolicy),
		}
	}
	return constraints
}

func (s spreadState) counts() []map[string]int {
	return s.FieldByName("TpValueToMatchNum").Interface().([]map[string]int)
}

func (s spreadState) set(constraint int, counts map[string]int, smallest [2]domainCount) {
	s.counts()[constraint] = counts
	paths := s.FieldByName("CriticalPaths").Index(constraint).Elem()
	for i, d := range smallest {
		paths.Index(i).FieldByName("TopologyValue").SetString(d.domain)
		paths.Index(i).FieldByName("MatchNum").SetInt(int64(d.count))
	}
}

func (s spreadState) scoreCounts() []map[string]*int64 {
	return s.FieldByName("TopologyValueToPodCounts").Interface().([]map[string]*int64)
}

// layoutIsKnown tries all of the above once. A program may be built with a
// later Kubernetes than ours, where a field has changed or a new one matters.
func (s *spread) layoutIsKnown() (known bool) {
	defer func() { known = recover() == nil && known }()
	ctx, scratch := context.Background(), &state{}
	probe := probeFor(&v1.Pod{}, []constraint{{topologyKey: v1.LabelHostname}})
	s.plugin.PreFilter(ctx, scratch, probe, nil)
	filterState := spreadStateIn(scratch, spreadFilterKey)
	filterState.set(0, nil, [2]domainCount{})

	probe.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable = v1.ScheduleAnyway
	s.lister.list = []fwk.NodeInfo{&thinNode{NodeInfo: framework.NewNodeInfo()}}
	s.lister.list[0].SetNode(&v1.Node{})
	s.plugin.PreScore(ctx, scratch, probe, nil)
	scoreState := spreadStateIn(scratch, spreadScoreKey)
	return len(scoreState.constraints()) == 1 && len(scoreState.scoreCounts()) == 1 && scoreState.NumField() == 4 &&
		filterState.NumField() == 3 && filterState.FieldByName("Constraints").Index(0).NumField() == 6
}
