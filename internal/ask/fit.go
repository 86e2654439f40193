package ask

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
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
	answer := s.count(demand, result.Pods)
	answer.Preempted = evicted(s.snap, result.Preempted)
	return &answer, nil
}

// demand returns the pods that a question counts.
func (s *Session) demand(ctx context.Context) (*workload.Result, error) {
	if s.files != nil {
		return s.apply(ctx, s.files.Objects)
	}
	return &workload.Result{Pods: slices.DeleteFunc(s.snap.Pending(), func(pod *v1.Pod) bool {
		return pod.DeletionTimestamp != nil || s.in.OnlyNamespace && pod.Namespace != s.in.Namespace
	})}, nil
}

// apply is kubectl apply. The DaemonSet pods of new nodes are left pending.
func (s *Session) apply(ctx context.Context, objects []runtime.Object) (*workload.Result, error) {
	result, err := workload.Apply(ctx, s.snap, objects...)
	if err != nil {
		return nil, s.located(err)
	}
	return result, s.enqueue(result.DaemonPods)
}

// enqueue adds pods as pending ones, which compete for room and are not counted.
func (s *Session) enqueue(pods []*v1.Pod) error {
	return s.snap.Add(convert(pods, func(pod *v1.Pod) runtime.Object { return pod })...)
}

func (s *Session) count(demand *workload.Result, placements []simulator.Placement) report.Fit {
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

func refused(r workload.Refusal) simulator.Placement {
	return simulator.Placement{Pod: r.Pod, Rejection: &simulator.Rejection{Message: r.Reason}}
}

func (s *Session) placed(placement simulator.Placement) report.Pod {
	pod := describe(s.snap, placement.Pod)
	pod.Node, pod.AwaitsDevices = placement.Node, placement.AwaitsDevices
	pod.Message, pod.Reasons = reasons(placement.Rejection)
	return pod
}

// evicted describes pods that are taken off their nodes.
func evicted(snap *snapshot.Snapshot, victims []*v1.Pod) []report.Pod {
	return convert(victims, func(victim *v1.Pod) report.Pod {
		pod := describe(snap, victim)
		pod.Node = victim.Spec.NodeName
		return pod
	})
}
