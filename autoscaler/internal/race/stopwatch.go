package main

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	csisnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/csi/snapshot"
	drasnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/snapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"
)

// stopwatch sums the time spent in the methods that the autoscaler calls.
type stopwatch struct {
	clustersnapshot.ClusterSnapshot
	total *time.Duration
}

func (s *stopwatch) since(start time.Time) { *s.total += time.Since(start) }

func (s *stopwatch) SetClusterState(ctx context.Context, nodes []*v1.Node, pods []*v1.Pod, dra *drasnapshot.Snapshot, csi *csisnapshot.Snapshot) error {
	defer s.since(time.Now())
	return s.ClusterSnapshot.SetClusterState(ctx, nodes, pods, dra, csi)
}

func (s *stopwatch) AddNodeInfo(info *ca.NodeInfo) error {
	defer s.since(time.Now())
	return s.ClusterSnapshot.AddNodeInfo(info)
}

func (s *stopwatch) RemoveNodeInfo(ctx context.Context, node string) error {
	defer s.since(time.Now())
	return s.ClusterSnapshot.RemoveNodeInfo(ctx, node)
}

func (s *stopwatch) GetNodeInfo(node string) (*ca.NodeInfo, error) {
	defer s.since(time.Now())
	return s.ClusterSnapshot.GetNodeInfo(node)
}

func (s *stopwatch) ListNodeInfos() ([]*ca.NodeInfo, error) {
	defer s.since(time.Now())
	return s.ClusterSnapshot.ListNodeInfos()
}

func (s *stopwatch) CheckPredicates(pod *v1.Pod, node string) clustersnapshot.SchedulingError {
	defer s.since(time.Now())
	return s.ClusterSnapshot.CheckPredicates(pod, node)
}

func (s *stopwatch) SchedulePod(pod *v1.Pod, node string) clustersnapshot.SchedulingError {
	defer s.since(time.Now())
	return s.ClusterSnapshot.SchedulePod(pod, node)
}

func (s *stopwatch) SchedulePodOnAnyNodeMatching(pod *v1.Pod, opts clustersnapshot.SchedulingOptions) (string, clustersnapshot.SchedulingError) {
	defer s.since(time.Now())
	return s.ClusterSnapshot.SchedulePodOnAnyNodeMatching(pod, opts)
}

func (s *stopwatch) UnschedulePod(namespace, name, node string) error {
	defer s.since(time.Now())
	return s.ClusterSnapshot.UnschedulePod(namespace, name, node)
}

func (s *stopwatch) Fork() {
	defer s.since(time.Now())
	s.ClusterSnapshot.Fork()
}

func (s *stopwatch) Revert() {
	defer s.since(time.Now())
	s.ClusterSnapshot.Revert()
}

func (s *stopwatch) Commit() error {
	defer s.since(time.Now())
	return s.ClusterSnapshot.Commit()
}
