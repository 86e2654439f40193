package ask

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
)

// Capacity counts how many replicas of each workload fit beside the pods that
// the cluster has. The files' other objects, DaemonSets too, are applied first.
func (s *Session) Capacity(ctx context.Context) (*report.Capacity, error) {
	var growing, others []runtime.Object
	for _, object := range s.files.Objects {
		switch object.(type) {
		case *v1.Pod, *v1.ReplicationController, *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *batchv1.Job, *batchv1.CronJob:
			growing = append(growing, object)
		default:
			others = append(others, object)
		}
	}
	if len(growing) == 0 {
		return nil, errors.New("-f has no workload that can have more replicas; for a DaemonSet or a Node, use fit")
	}
	applied, err := s.apply(ctx, others)
	if err != nil {
		return nil, err
	}
	if err := s.enqueue(applied.Pods); err != nil {
		return nil, err
	}
	all, err := s.sim.Capacity(ctx, growing, simulator.CapacityOptions{Progress: s.in.Progress})
	if err != nil {
		return nil, s.located(err)
	}
	return &report.Capacity{Workloads: convert(all, func(h simulator.Headroom) report.Headroom {
		ref := refOf(h.Workload)
		headroom := report.Headroom{Namespace: ref.Namespace, Name: ref.Name, Kind: ref.Kind, Replicas: h.Replicas}
		headroom.Message, headroom.Reasons = reasons(h.Stop)
		return headroom
	})}, nil
}
