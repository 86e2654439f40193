package framework

import (
	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
)

// spreadScoring is what PodTopologySpread is shown of the nodes that it scores.
type spreadScoring struct {
	standIns memo.Cache[standIns] // by topology keys
	shown    []fwk.NodeInfo       // for each feasible node
}

// standIns has a bare node for each combination of domains. Of a node with no
// matching pod, the plugin reads only those, and whether it has a hostname. So
// one stands in for all such nodes, which are then neither read nor scored.
type standIns struct {
	bySlot    nodes.Mirror[*standIn] // nil for a node that lacks a key
	byDomains memo.Cache[standIn]
	key       memo.Key
}

// A standIn is shown in place of many nodes, and is scored once in a pass.
type standIn struct {
	*NodeInfo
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

// preScore runs the real one twice: first to learn the selectors, then on the
// pods that they may match.
func (s *spread) preScore(c *Cycle, feasible []fwk.NodeInfo) *fwk.Status {
	// The plugin skips if the cluster is empty, so it always gets one node.
	s.pod, s.lister.list = c.pod, []fwk.NodeInfo{&thinNode{NodeInfo: feasible[0].(*NodeInfo)}}
	if status := s.plugin.PreScore(c.ctx, c.state, c.pod, nil); !status.IsSuccess() {
		return status
	}
	constraints := spreadStateIn(c.state, spreadScoreKey).constraints()
	matches := s.matches(c.pod.Namespace, constraints)
	s.lister.list = append(s.lister.list, matches.list...)
	s.show(s.f.scratch.scored, constraints, matches)
	return s.plugin.PreScore(c.ctx, c.state, c.pod, s.scoring.shown)
}

func (s *spread) show(slots []int, constraints []constraint, matches excerpt) {
	s.f.key.Reset()
	for _, c := range constraints {
		s.f.key.String(c.topologyKey)
	}
	all, _ := s.scoring.standIns.Get(&s.f.key)
	bySlot := all.bySlot.Of(s.f.nodes, func(node *NodeInfo) *standIn { return all.of(node, constraints) })
	occupied := make(map[*NodeInfo]fwk.NodeInfo, len(matches.list))
	for _, thin := range matches.byName {
		occupied[thin.NodeInfo] = thin
	}

	s.scoring.shown = s.scoring.shown[:0]
	for _, slot := range slots {
		node := s.f.nodes.Infos()[slot]
		shown, found := occupied[node]
		switch {
		case found:
		case bySlot[slot] != nil:
			shown = bySlot[slot]
		default:
			shown = &thinNode{NodeInfo: node}
		}
		s.scoring.shown = append(s.scoring.shown, shown)
	}
}

func (s *spread) shownAs() []fwk.NodeInfo { return s.scoring.shown }
