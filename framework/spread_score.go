package framework

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
)

// spreadScoring is what PodTopologySpread is shown of the nodes that it scores.
type spreadScoring struct {
	standIns memo.Cache[standIns] // by topology keys
	crowds   memo.Cache[crowd]
	shown    []fwk.NodeInfo // for each feasible node
}

// standIns has a bare node for each combination of domains. Besides its pods, the
// plugin reads of a node only those, and whether it has a hostname. So one stands in
// for all such nodes with as many matching pods, which are neither read nor scored.
type standIns struct {
	bySlot    nodes.Mirror[*standIn] // nil for a node that lacks a key
	byDomains memo.Cache[standIn]
	key       memo.Key
}

// A standIn is shown in place of many nodes, and is scored once in a pass.
type standIn struct {
	thinNode
	scoredIn uint64
	score    int64
}

func (s *standIns) of(node *NodeInfo, constraints []constraint) *standIn {
	labels := make(map[string]string, len(constraints))
	for _, c := range constraints {
		value, found := node.Node().Labels[c.topologyKey]
		if !found {
			return nil // the plugin may list it by name, to ignore it
		}
		if c.topologyKey == v1.LabelHostname {
			value = ""
		}
		labels[c.topologyKey] = value
	}
	s.key.Reset()
	s.key.Labels(labels)
	shared, found := s.byDomains.Get(&s.key)
	if !found {
		bare := &v1.Node{}
		bare.Labels, shared.NodeInfo = labels, framework.NewNodeInfo()
		shared.SetNode(bare)
	}
	return shared
}

// preScore runs the real one twice, on no pods: first to learn the selectors, then
// for the feasible nodes' domains, whose counts it fills in.
func (s *spread) preScore(c *Cycle, feasible []fwk.NodeInfo) *fwk.Status {
	// The plugin skips if the cluster is empty, so it always gets one node.
	nobody := []fwk.NodeInfo{&thinNode{NodeInfo: feasible[0].(*NodeInfo)}}
	s.pod, s.lister.list = c.pod, nobody
	if status := s.plugin.PreScore(c.ctx, c.state, c.pod, nil); !status.IsSuccess() {
		return status
	}
	constraints := spreadStateIn(c.state, spreadScoreKey).constraints()
	crowd := s.crowdOf(context.WithoutCancel(c.ctx), c.pod, constraints)
	s.show(s.f.scratch.scored, constraints, crowd)

	s.lister.list = nobody
	if status := s.plugin.PreScore(c.ctx, c.state, c.pod, s.scoring.shown); !status.IsSuccess() {
		return status
	}
	for i, counts := range spreadStateIn(c.state, spreadScoreKey).scoreCounts() {
		for domain, count := range counts {
			*count = int64(crowd.counts[i][domain])
		}
	}
	return nil
}

func (s *spread) show(slots []int, constraints []constraint, crowd *crowd) {
	s.f.key.Reset()
	for _, c := range constraints {
		s.f.key.String(c.topologyKey)
	}
	all, _ := s.scoring.standIns.Get(&s.f.key)
	bySlot := all.bySlot.Of(s.f.nodes, func(node *NodeInfo) *standIn { return all.of(node, constraints) })
	type occupancy struct {
		bare *standIn
		pods int
	}
	occupied := map[occupancy]*standIn{}

	s.scoring.shown = s.scoring.shown[:0]
	for i, slot := range slots {
		var shown fwk.NodeInfo
		switch bare, here := bySlot[slot], crowd.onNode[s.f.scratch.scores[i].Name]; {
		case bare == nil || here.odd > 0:
			shown = &thinNode{s.f.nodes.Infos()[slot], here.pods}
		case len(here.pods) == 0:
			shown = bare
		default:
			like := occupancy{bare, len(here.pods)}
			if occupied[like] == nil {
				occupied[like] = &standIn{thinNode: thinNode{bare.NodeInfo, here.pods}}
			}
			shown = occupied[like]
		}
		s.scoring.shown = append(s.scoring.shown, shown)
	}
}

func (s *spread) shownAs() []fwk.NodeInfo { return s.scoring.shown }
