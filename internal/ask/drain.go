package ask

import (
	"context"
	"fmt"
	"strings"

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
