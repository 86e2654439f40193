package ask

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/workload"
)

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
