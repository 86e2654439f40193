package ask

import (
	"context"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
)

// Drain drains the nodes that are named, as "a" or "node/a", and those that a
// selector matches. An empty selector matches none.
func (s *Session) Drain(ctx context.Context, names []string, selector labels.Selector, options simulator.DrainOptions) (*report.Drain, error) {
	chosen := sets.New[string]()
	for _, name := range names {
		if name = strings.TrimPrefix(name, "node/"); s.snap.Node(name) == nil {
			return nil, fmt.Errorf("the cluster has no node %q", name)
		}
		chosen.Insert(name)
	}
	for _, info := range s.snap.Nodes() {
		if !selector.Empty() && selector.Matches(labels.Set(info.Node().Labels)) {
			chosen.Insert(info.Node().Name)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no node matches %q", selector)
	}
	nodes := sets.List(chosen)
	options.Progress = s.in.Progress
	plan, err := s.sim.Drain(ctx, nodes, options)
	if err != nil {
		return nil, err
	}
	s.plan = plan.Changes
	for _, move := range plan.Blocked() {
		s.blocked[move.Pod.Spec.NodeName] = true
	}
	return &report.Drain{Drainable: plan.Drainable(), Nodes: nodes, Pods: convert(plan.Pods, s.moved), Lost: options.Lost}, nil
}

func (s *Session) moved(move simulator.Move) report.Pod {
	pod := describe(s.snap, move.Pod)
	pod.From, pod.Node, pod.Deleted = move.Pod.Spec.NodeName, move.Node, move.Deleted && move.Blocked == nil
	pod.Message, pod.Reasons = reasons(move.Blocked)
	return pod
}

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
	costs := map[string]float64{}
	var strays []string
	for _, info := range s.snap.Nodes() {
		if group := s.groupOf(info.Node()); group != nil {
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
