package simulator

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/snapshot"
)

func (p *planner) report(ctx context.Context, o *outcome) (*ScaleUpPlan, error) {
	plan := &ScaleUpPlan{Pods: o.placements, Changes: o.changes}
	for g, n := range o.basket {
		for _, stamped := range p.supplies[g].stamped[:n] {
			plan.NewNodes = append(plan.NewNodes, NewNode{stamped.node, p.supplies[g].Name})
		}
	}
	if len(p.supplies) > 0 && p.supplies[0].Spec.Cost != nil {
		plan.Cost = &o.cost
	}
	if o.placed == len(o.placements) {
		return plan, nil
	}

	// The search went without reasons. Get them in the state that the plan leaves.
	fork := p.snapshot.Fork()
	defer fork.Revert()
	if err := p.snapshot.Apply(o.changes); err != nil {
		return nil, err
	}
	copy(p.bought, o.basket)
	var left []int
	var pods []*v1.Pod
	for i, placement := range o.placements {
		if !placement.Fits() {
			left, pods = append(left, i), append(pods, p.queue.pods[i])
		}
	}
	result, err := p.Fit(ctx, pods, IgnorePending(), WithoutPreemption())
	if err != nil {
		return nil, err
	}
	for n, i := range left {
		plan.Pods[i] = result.Pods[n]
	}
	plan.Changes = fork.Changes()
	plan.Unhelped, err = p.unhelped(ctx, result.Unplaced())
	return plan, err
}

func (p *planner) unhelped(ctx context.Context, placements []Placement) ([]Unhelped, error) {
	unhelped := make([]Unhelped, len(placements))
	pods := make([]*v1.Pod, len(placements))
	for i, placement := range placements {
		unhelped[i].Pod, pods[i] = placement.Pod, placement.Pod
	}
	firsts := p.framework.Replicas(pods)
	for _, supply := range p.supplies {
		err := p.withNewNode(ctx, supply, func(node string, atLimit bool) error {
			for i, pod := range pods {
				if firsts[i] != i {
					continue
				}
				check, err := p.Check(ctx, pod, node)
				if err != nil {
					return err
				}
				unhelped[i].Groups = append(unhelped[i].Groups, GroupReason{supply.Name, supply.whyNot(check, atLimit)})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i, first := range firsts {
		unhelped[i].Groups = unhelped[first].Groups
	}
	return unhelped, nil
}

func (s *supply) whyNot(check Placement, atLimit bool) string {
	switch {
	case !check.Fits():
		return check.Rejection.Message
	case snapshot.PodGroupOf(check.Pod) != "":
		return "the pod would fit, but its PodGroup would still not start"
	case atLimit:
		return fmt.Sprintf("the group is at its limit of %d new nodes", s.limit)
	}
	return "the pod would fit, but pods ahead of it in the queue would take the room"
}
