package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/fake"
	testprovider "sigs.k8s.io/cluster-autoscaler/pkg/cloudprovider/test"
	"sigs.k8s.io/cluster-autoscaler/pkg/clusterstate"
	"sigs.k8s.io/cluster-autoscaler/pkg/config"
	cacontext "sigs.k8s.io/cluster-autoscaler/pkg/context"
	"sigs.k8s.io/cluster-autoscaler/pkg/core/podlistprocessor"
	"sigs.k8s.io/cluster-autoscaler/pkg/core/scaleup/orchestrator"
	coretest "sigs.k8s.io/cluster-autoscaler/pkg/core/test"
	"sigs.k8s.io/cluster-autoscaler/pkg/estimator"
	"sigs.k8s.io/cluster-autoscaler/pkg/processors/pods"
	processorstest "sigs.k8s.io/cluster-autoscaler/pkg/processors/test"
	"sigs.k8s.io/cluster-autoscaler/pkg/resourcequotas"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/scheduling"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/utilization"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/kubernetes"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/taints"

	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	tu "github.com/kube-whatif/whatif/testutils"
)

// loop runs the simulating steps of the autoscaler's main loop, in its order,
// on its test provider with a node group for each zone. It is not RunOnce: the
// scale-down planner, the actuator and the API listers take no part.
//
// The last app of the workload must need new nodes, and the others none.
func loop(w workload) autoscalerJob {
	return func(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error) {
		candidates := c.firstNodes()
		blocker := tu.Pod("bare", tu.On(candidates[0])) // it has no controller
		l, err := newMainLoop(peer.StateOf(append(c.with(w), blocker)), &stopwatch{snap.ClusterSnapshot, &m.inside})
		if err != nil {
			return "", err
		}
		var waiting int
		var kept []string
		err = m.time(ctx, func() (err error) {
			if waiting, err = l.scaleUp(ctx, w.pods()); err == nil {
				kept, err = l.scaleDown(ctx, candidates)
			}
			return err
		})
		if err != nil {
			return "", err
		}
		answer := fmt.Sprintf("%d nodes for %d pods, %d removable, kept %v", l.added, waiting, len(candidates)-len(kept), kept)
		if l.added == 0 || waiting != len(w.apps[len(w.apps)-1]) || len(kept) != 1 {
			return "", errors.New("unexpected outcome: " + answer)
		}
		return answer, nil
	}
}

type mainLoop struct {
	cacontext.AutoscalingContext
	state        peer.State
	podProcessor pods.PodListProcessor
	registry     *clusterstate.ClusterStateRegistry
	orchestrator *orchestrator.ScaleUpOrchestrator
	added        int // nodes asked of the provider
}

func newMainLoop(state peer.State, snap clustersnapshot.ClusterSnapshot) (_ *mainLoop, err error) {
	l := &mainLoop{state: state, orchestrator: orchestrator.New()}
	provider := testprovider.NewTestCloudProviderBuilder().WithOnScaleUp(func(_ string, nodes int) error {
		l.added += nodes
		return nil
	}).Build()
	sizes := map[string]int{}
	for _, node := range state.Nodes {
		sizes[node.Labels[v1.LabelTopologyZone]]++
		provider.AddNode(node.Labels[v1.LabelTopologyZone], node)
	}
	for zone, size := range sizes {
		provider.AddNodeGroup(zone, 0, size+1000, size)
	}

	options := config.AutoscalingOptions{
		DynamicResourceAllocationEnabled: true,
		MaxBinpackingTime:                time.Hour,
		MaxNodeGroupBinpackingDuration:   time.Hour,
		PendingPodsBatchingTimeout:       time.Hour,
	}
	processors, templates := processorstest.NewTestProcessors(options)
	listers := kubernetes.NewListerRegistry(nil, nil, kubernetes.NewTestPodLister(state.Pods), nil, nil, nil, nil, nil, nil)
	l.AutoscalingContext, err = coretest.NewScaleTestAutoscalingContext(options, fake.NewSimpleClientset(), listers, provider, nil, nil, templates)
	if err != nil {
		return nil, err
	}
	l.ClusterSnapshot = snap
	l.podProcessor = podlistprocessor.NewFilterOutSchedulablePodListProcessor(scheduling.ScheduleAnywhere)
	l.registry = clusterstate.NewClusterStateRegistry(provider, l.LogRecorder, coretest.NewBackoff(), processors.NodeGroupConfigProcessor, templates)
	estimators, err := estimator.NewEstimatorBuilder(estimator.BinpackingEstimatorName,
		estimator.NewThresholdBasedEstimationLimiter(nil), estimator.NewDecreasingPodOrderer(), nil, false)
	if err != nil {
		return nil, err
	}
	l.orchestrator.Initialize(&l.AutoscalingContext, processors, l.registry, estimators, taints.TaintConfig{},
		resourcequotas.NewTrackerFactory(resourcequotas.TrackerOptions{
			QuotaProvider:            resourcequotas.NewCloudQuotasProvider(provider),
			CustomResourcesProcessor: processors.CustomResourcesProcessor,
		}))
	return l, nil
}

// scaleUp returns how many pods triggered it.
func (l *mainLoop) scaleUp(ctx context.Context, pending []*v1.Pod) (int, error) {
	if err := l.state.Load(ctx, l.ClusterSnapshot); err != nil {
		return 0, err
	}
	if err := l.TemplateNodeInfoRegistry.Recompute(ctx, &l.AutoscalingContext, l.state.Nodes, nil, taints.TaintConfig{}, time.Now()); err != nil {
		return 0, err
	}
	if err := l.registry.UpdateNodes(ctx, l.state.Nodes, time.Now()); err != nil {
		return 0, err
	}
	pending, err := l.podProcessor.Process(ctx, &l.AutoscalingContext, pending)
	if err != nil {
		return 0, err
	}
	status, failure := l.orchestrator.ScaleUp(ctx, pending, l.state.Nodes, nil, l.TemplateNodeInfoRegistry.GetNodeInfos(), false)
	if failure != nil {
		return 0, failure
	}
	return len(status.PodsTriggeredScaleUp), nil
}

// scaleDown measures every node's use, and tries the candidates, which are not full.
func (l *mainLoop) scaleDown(ctx context.Context, candidates []string) (kept []string, _ error) {
	l.ClusterSnapshot.Fork()
	defer l.ClusterSnapshot.Revert()
	full := map[string]bool{}
	for _, node := range l.state.Nodes {
		info, err := l.ClusterSnapshot.GetNodeInfo(node.Name)
		if err != nil {
			return nil, err
		}
		use, err := utilization.Calculate(ctx, info, true, true, true, nil, time.Now())
		if err != nil {
			return nil, err
		}
		full[node.Name] = use.Utilization > 0.95
	}
	if i := slices.IndexFunc(candidates, func(name string) bool { return full[name] }); i >= 0 {
		return nil, fmt.Errorf("candidate %s is full", candidates[i])
	}
	return simulateRemovals(ctx, l.ClusterSnapshot, candidates)
}
