package autoscaler

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"

	"github.com/kube-whatif/whatif/framework"
)

// find returns the first acceptable node that the cycle's pod fits, or nil.
func (s *ClusterSnapshot) find(cycle *framework.Cycle, opts clustersnapshot.SchedulingOptions) (*framework.NodeInfo, error) {
	if opts.NodeOrdering != nil {
		return s.findInOrder(cycle, opts)
	}
	node, err := s.findAnywhere(cycle, opts)
	if isPluginError(err) {
		// The engine stops at a plugin's error, but the autoscaler goes on.
		opts.NodeOrdering = clustersnapshot.NewLastIndexOrderMapping(s.table.Cursor)
		return s.findInOrder(cycle, opts)
	}
	return node, err
}

// findAnywhere tries the fork's new nodes first. The estimator accepts no
// others, and would be asked about the whole cluster each time round.
func (s *ClusterSnapshot) findAnywhere(cycle *framework.Cycle, opts clustersnapshot.SchedulingOptions) (*framework.NodeInfo, error) {
	search := framework.Search{FirstFit: true}
	if opts.IsNodeAcceptable != nil {
		infos, slot := s.nodeInfos(), 0
		search.Accept = func(node *framework.NodeInfo) bool {
			// A search mostly goes on to the next slot, which spares a look-up.
			if slot++; slot == len(infos) || infos[slot].NodeInfo != node {
				slot, _ = s.table.Slot(node.Node().Name)
			}
			return opts.IsNodeAcceptable(infos[slot])
		}
	}
	if len(s.forks) > 0 {
		if old := s.forks[len(s.forks)-1].nodesAtStart; 0 < old && old < s.table.Len() {
			search.From = old
			if node, err := cycle.Find(search); node != nil || err != nil {
				return node, err
			}
			search.From, search.To = 0, old
		}
	}
	return cycle.Find(search)
}

func (s *ClusterSnapshot) findInOrder(cycle *framework.Cycle, opts clustersnapshot.SchedulingOptions) (*framework.NodeInfo, error) {
	infos := slices.Clone(s.nodeInfos()) // the ordering may keep it, or sort it
	opts.NodeOrdering.Reset(infos)
	for step := range infos {
		i := opts.NodeOrdering.At(step)
		if i < 0 {
			break
		}
		if i >= len(infos) {
			return nil, fmt.Errorf("NodeOrdering gave index %d for %d nodes", i, len(infos))
		}
		if opts.IsNodeAcceptable != nil && !opts.IsNodeAcceptable(infos[i]) {
			continue
		}
		switch status, err := cycle.Filter(infos[i].Node().Name); {
		case status == nil && err == nil:
			opts.NodeOrdering.MarkMatch(i)
			return infos[i].NodeInfo, nil
		case err != nil && !isPluginError(err):
			return nil, err
		}
	}
	return nil, nil
}

func isPluginError(err error) bool {
	_, is := errors.AsType[*framework.PluginError](err)
	return is
}
