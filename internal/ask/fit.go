package ask

import (
	"context"
	"slices"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/workload"
)

// Fit places the workloads' pods or, without workloads, the pending ones.
func (s *Session) Fit(ctx context.Context) (*report.Fit, error) {
	demand, err := s.demand(ctx)
	if err != nil {
		return nil, err
	}
	result, err := s.sim.Fit(ctx, demand.Pods, simulator.WithProgress(s.in.Progress))
	if err != nil {
		return nil, err
	}
	answer := s.fitReport(demand, result.Pods)
	answer.Preempted = evicted(s.snap, result.Preempted)
	return &answer, nil
}

// fitReport words what became of a demand. The placements keep their indexes in its Pods.
func (s *Session) fitReport(demand *workload.Result, placements []simulator.Placement) report.Fit {
	answer := report.Fit{
		Pods:      convert(slices.Concat(placements, convert(demand.Refused, refused)), s.placed),
		Preempted: []report.Pod{},
		Removed:   evicted(s.before, demand.Removed),
		Pending:   s.files == nil,
	}
	for _, pod := range answer.Pods {
		if pod.Node != "" {
			answer.Placed++
		} else {
			answer.Unplaced++
		}
	}
	if len(s.snap.Nodes()) == 0 && len(s.groups) == 0 {
		s.warn("the cluster has no nodes")
	}
	return answer
}

func (s *Session) placed(placement simulator.Placement) report.Pod {
	pod := describe(s.snap, placement.Pod)
	pod.Node, pod.AwaitsDevices = placement.Node, placement.AwaitsDevices
	pod.Message, pod.Reasons = reasons(placement.Rejection)
	return pod
}
