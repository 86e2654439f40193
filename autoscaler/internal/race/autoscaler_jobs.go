package main

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/options"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/scheduling"

	"github.com/kube-whatif/whatif/autoscaler"
	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
)

// An autoscalerJob is a trial of the peer's code on a snapshot that starts empty.
type autoscalerJob func(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error)

type newSnapshot func(context.Context) (clustersnapshot.ClusterSnapshot, error)

func emptyFactory() informers.SharedInformerFactory {
	return informers.NewSharedInformerFactory(fake.NewSimpleClientset(), 0)
}

func newAdapter(ctx context.Context) (clustersnapshot.ClusterSnapshot, error) {
	return autoscaler.NewClusterSnapshot(ctx, emptyFactory())
}

func peerOf(parallelism int) newSnapshot {
	return func(ctx context.Context) (clustersnapshot.ClusterSnapshot, error) {
		return peer.NewSnapshot(ctx, emptyFactory(), parallelism, false)
	}
}

func (job autoscalerJob) on(create newSnapshot) trial { return job.asEngineJob().on(create.engine) }

func (job autoscalerJob) onPeers() []trial { return job.asEngineJob().onPeers() }

func (job autoscalerJob) asEngineJob() engineJob {
	return func(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
		return job(ctx, c, e.(snapshotEngine), m)
	}
}

func (create newSnapshot) engine(ctx context.Context) (engine, error) {
	snap, err := create(ctx)
	return snapshotEngine{snap}, err
}

func estimate(w workload, fastPath bool) autoscalerJob {
	return func(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error) {
		if err := snap.loader(c.with(w))(ctx); err != nil {
			return "", err
		}
		template, nodes, placed := c.template(), 0, 0
		_ = m.time(ctx, func() error {
			nodes, placed = peer.Estimate(ctx, snap.ClusterSnapshot, template, fastPath, w.apps...)
			return nil
		})
		return w.checkPlan(nodes, placed)
	}
}

func (w workload) checkPlan(nodes, placed int) (string, error) {
	if want := len(w.pods()); placed != want {
		return "", fmt.Errorf("the plan places %d pods of %d", placed, want)
	}
	return fmt.Sprintf("%d nodes for %d pods", nodes, placed), nil
}

func trySchedule(w workload) autoscalerJob {
	return func(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error) {
		if err := snap.loader(c.with(w))(ctx); err != nil {
			return "", err
		}
		pods, anywhere := w.pods(), clustersnapshot.SchedulingOptions{IsNodeAcceptable: scheduling.ScheduleAnywhere}
		var result scheduling.Result
		err := m.time(ctx, func() (err error) {
			result, err = scheduling.NewHintingSimulator().TrySchedulePods(ctx, snap.ClusterSnapshot, pods, false, anywhere)
			return err
		})
		if err != nil {
			return "", err
		}
		nodeOf := map[*v1.Pod]*v1.Node{}
		for _, status := range result.Statuses {
			nodeOf[status.Pod] = snap.node(status.NodeName)
		}
		return w.checkPlaced(c, nodeOf)
	}
}

// simulateRemovals removes in turn each of the candidates that can go, and
// returns the reasons of the others. Pods may move to any other node.
func simulateRemovals(ctx context.Context, snap clustersnapshot.ClusterSnapshot, candidates []string) (kept []string, _ error) {
	nodes, err := snap.ListNodeInfos()
	if err != nil {
		return nil, err
	}
	destinations := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		destinations[node.Node().Name] = true
	}
	remover := simulator.NewRemovalSimulator(nil, snap, options.NodeDeleteOptions{}, nil, true)
	for _, name := range candidates {
		if _, why := remover.SimulateNodeRemoval(ctx, name, destinations, time.Now(), nil); why != nil {
			kept = append(kept, fmt.Sprint(name, " ", why.Reason))
		}
	}
	return kept, nil
}

func removeNodes(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error) {
	if err := snap.loader(c.objects)(ctx); err != nil {
		return "", err
	}
	candidates := c.firstNodes()
	err := m.time(ctx, func() error {
		kept, err := simulateRemovals(ctx, snap.ClusterSnapshot, candidates)
		if len(kept) > 0 {
			return fmt.Errorf("these could not go: %v", kept)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	for _, name := range candidates {
		if snap.node(name) != nil {
			return "", fmt.Errorf("node %s is still there", name)
		}
	}
	if _, err := c.checkPods(snap.pods(), 0); err != nil {
		return "", err
	}
	return fmt.Sprintf("%d nodes removed", len(candidates)), nil
}

func setStateCold(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error) {
	load := snap.loader(c.objects)
	if err := m.time(ctx, func() error { return load(ctx) }); err != nil {
		return "", err
	}
	return c.checkPods(snap.pods(), 0)
}

func setStateChanged(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error) {
	return resync(ctx, c, snap, m)
}
