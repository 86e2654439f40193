package ask

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
)

// ScaleUp plans nodes for the workloads' pods or, without workloads, for the
// pending ones.
func (s *Session) ScaleUp(ctx context.Context, packed bool) (*report.ScaleUp, error) {
	if err := s.findGroups(); err != nil {
		return nil, err
	}
	demand, err := s.demand(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := s.sim.ScaleUp(ctx, demand.Pods, s.groups, simulator.ScaleUpOptions{Packed: packed, Progress: s.in.Progress})
	if err != nil {
		return nil, err
	}
	s.plan = plan.Changes

	answer := &report.ScaleUp{Fit: s.count(demand, plan.Pods)}
	if plan.Cost != nil {
		answer.Cost = new(report.Round(*plan.Cost))
	}
	costs := map[string]*float64{}
	for _, group := range s.groups {
		costs[group.Name] = group.Spec.Cost
	}
	answer.NewNodes = convert(plan.NewNodes, func(n simulator.NewNode) report.NewNode {
		s.newNodes[n.Node.Name] = n.Group
		return report.NewNode{Name: n.Node.Name, Group: n.Group, Cost: costs[n.Group], Allocatable: n.Node.Status.Allocatable}
	})
	unhelped := map[*v1.Pod][]simulator.GroupReason{}
	for _, u := range plan.Unhelped {
		unhelped[u.Pod] = u.Groups
	}
	for i, placement := range plan.Pods {
		answer.Pods[i].Groups = convert(unhelped[placement.Pod], func(r simulator.GroupReason) report.Remark {
			return report.Remark{Name: r.Group, Message: r.Message}
		})
	}
	return answer, nil
}

// findGroups falls back on the groups among the cluster's files, and then on
// what its nodes are like.
func (s *Session) findGroups() (err error) {
	if len(s.groups) == 0 && s.in.GroupBy == "" {
		s.groups = s.cluster.Groups
	}
	if len(s.groups) == 0 {
		s.groups, err = nodegroup.Infer(s.cluster.Objects, s.in.GroupBy)
	}
	if errors.Is(err, nodegroup.ErrNoNodes) {
		return fmt.Errorf("%w; --groups takes a file of node groups", err)
	}
	return err
}
