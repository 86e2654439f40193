package main

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	schedulerframework "k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/oracle"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// Each placement row has so many apps, and the first few only warm it up.
const growthApps, warmApps = 250, 3

// growthRows set 50,000 nodes beside 500 or 5,000, and a placement beside the bare
// plugin calls. The other side is the smaller job, so a target of 0.5x means at
// most twice its cost.
func growthRows() []row {
	of := func(nodes int) tu.Cluster { return tu.Cluster{Nodes: nodes, PodsPerNode: 30} }
	on := func(nodes int, t trial) []trial {
		small := func(ctx context.Context, _ *cluster, m *measurement) (string, error) {
			return t(ctx, newCluster(of(nodes)), m)
		}
		return []trial{small, small, small}
	}
	plainPods, mixedPods := placeWarm(apps(growthApps, plain)), placeWarm(apps(growthApps, plain, spread, antiAffine))
	return []row{
		{"growth/bare-calls", 1 / 1.5, of(5000), plainPods, []trial{bareCalls, bareCalls, bareCalls}},
		{"growth/plain", 0.5, of(50_000), plainPods, on(500, plainPods)},
		{"growth/mixed", 0.5, of(50_000), mixedPods, on(500, mixedPods)},
		{"growth/load", 0, of(50_000), loadPerThousand, on(5000, loadPerThousand)},
	}
}

// placeWarm places the first few apps untimed, which builds the indexes.
func placeWarm(w workload) trial {
	const warm = warmApps * replicasPerApp
	return func(ctx context.Context, c *cluster, m *measurement) (string, error) {
		place, err := ourPlacer(simulator.FirstFit())(ctx, c.objects)
		if err != nil {
			return "", err
		}
		placeAll := func(pods []*v1.Pod) error {
			for _, pod := range pods {
				if fits, err := place(pod); !fits {
					return errors.Join(err, fmt.Errorf("pod %s has no node", pod.Name))
				}
			}
			return nil
		}
		pods := w.pods()
		if err := placeAll(pods[:warm]); err != nil {
			return "", err
		}
		return fmt.Sprint(len(pods)-warm, " pods placed"), m.time(ctx, func() error { return placeAll(pods[warm:]) })
	}
}

// bareCalls runs the default PreFilter and Filter plugins on one empty node, and
// then adds the pod to it, with nothing around them.
func bareCalls(ctx context.Context, _ *cluster, m *measurement) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	config, err := latest.Default()
	if err != nil {
		return "", err
	}
	node := tu.Node("roomy", tu.Allocatable("cpu=1M,memory=1Pi,pods=1M"))
	stock, err := oracle.New(ctx, config, []runtime.Object{node})
	if err != nil {
		return "", err
	}
	type filter interface {
		fwk.PreFilterPlugin
		fwk.FilterPlugin
	}
	var filters []filter
	for _, plugin := range stock.Framework.EnqueueExtensions() {
		if f, ok := plugin.(filter); ok {
			filters = append(filters, f)
		}
	}
	info, pods := schedulerframework.NewNodeInfo(), apps(growthApps-warmApps, plain).pods()
	info.SetNode(node)
	err = m.time(ctx, func() error {
		for _, pod := range pods {
			state := schedulerframework.NewCycleState()
			for _, f := range filters {
				if _, status := f.PreFilter(ctx, state, pod, nil); status.IsSkip() {
					continue
				}
				if status := f.Filter(ctx, state, pod, info); !status.IsSuccess() {
					return status.AsError()
				}
			}
			info.AddPod(pod)
		}
		return nil
	})
	m.note = fmt.Sprint(len(filters), " plugins")
	return fmt.Sprint(len(info.Pods), " pods placed"), err
}

// loadPerThousand reports time and memory for each 1,000 nodes.
func loadPerThousand(ctx context.Context, c *cluster, m *measurement) (string, error) {
	var snap *snapshot.Snapshot
	before := liveHeap()
	if err := m.time(ctx, func() (err error) { snap, err = snapshot.New(c.objects...); return err }); err != nil {
		return "", err
	}
	m.divide(c.Nodes / 1000)
	m.note = fmt.Sprintf("%.1f MiB at %d nodes", float64(liveHeap()-before)/float64(c.Nodes/1000)/(1<<20), c.Nodes)
	goruntime.KeepAlive(c)
	pods := 0
	for _, node := range snap.Nodes() {
		pods += len(node.Pods)
	}
	return fmt.Sprint(pods*1000/c.Nodes, " pods for each 1,000 nodes"), nil
}
