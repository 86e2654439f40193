package ask

import (
	"context"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
)

// Consolidate finds nodes that can all go together. Node groups with costs give
// the saving.
func (s *Session) Consolidate(ctx context.Context) (*report.Consolidation, error) {
	options := simulator.ConsolidateOptions{Cost: s.prices(), Progress: s.in.Progress}
	plan, err := s.sim.Consolidate(ctx, options)
	if err != nil {
		return nil, err
	}
	s.plan = plan.Changes
	answer := &report.Consolidation{
		Removable: append([]string{}, plan.Removable...),
		Pods:      convert(plan.Pods, s.moved),
		Kept:      convert(plan.Kept, func(k simulator.Kept) report.Remark { return report.Remark{Name: k.Node, Message: k.Message} }),
		Freed:     plan.Freed,
	}
	if answer.Freed == nil {
		answer.Freed = v1.ResourceList{}
	}
	if options.Cost != nil {
		answer.Saving = new(report.Round(plan.Saving))
	}
	return answer, nil
}

// prices returns what each node costs, or nil if the groups do not say.
func (s *Session) prices() func(*v1.Node) float64 {
	if len(s.groups) == 0 {
		return nil
	}
	if s.groups[0].Spec.Cost == nil {
		s.warn("the node groups have no cost, so there is no saving to report")
		return nil
	}
	costs, groups := map[string]float64{}, newGroupFinder(s.groups, s.in.GroupBy)
	var strays []string
	for _, info := range s.snap.Nodes() {
		if group := groups.find(info.Node()); group != nil {
			costs[info.Node().Name] = *group.Spec.Cost
		} else {
			strays = append(strays, info.Node().Name)
		}
	}
	if len(strays) > 0 {
		s.warn("no group's template has the labels of these nodes, so they count as free: " + report.Tally(strays, mostProblems))
	}
	return func(node *v1.Node) float64 { return costs[node.Name] }
}
