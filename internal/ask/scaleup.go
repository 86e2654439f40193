package ask

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/internal/report"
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

	answer := &report.ScaleUp{Fit: s.fitReport(demand, plan.Pods), Taken: takenByOthers(plan)}
	if plan.Cost != nil {
		answer.Cost = new(report.Round(*plan.Cost))
	}
	costs := map[string]*float64{}
	for _, group := range s.groups {
		costs[group.Name] = group.Spec.Cost
	}
	answer.NewNodes = convert(plan.NewNodes, func(n simulator.NewNode) report.NewNode {
		s.newNodeGroups[n.Node.Name] = n.Group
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

func takenByOthers(plan *simulator.ScaleUpPlan) (nodes int) {
	taken := sets.New[string]()
	for _, change := range plan.Changes {
		if pod, ok := change.New.(*v1.Pod); ok && change.Old != nil { // it was pending
			taken.Insert(pod.Spec.NodeName)
		}
	}
	for _, placement := range plan.Pods {
		taken.Delete(placement.Node)
	}
	for _, n := range plan.NewNodes {
		if taken.Has(n.Node.Name) {
			nodes++
		}
	}
	return nodes
}
