package main

import (
	"context"
	"errors"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
)

// An engine is what our own API and the peer's snapshot have in common.
type engine interface {
	// loader arranges objects as the engine takes them, which is not timed, and
	// returns the call that loads them.
	loader(objects []runtime.Object) func(context.Context) error
	// place is first fit. A pod that does not fit is an error.
	place(ctx context.Context, pod *v1.Pod) (*v1.Node, error)
	// withNode calls work in a fork that has one more node, and reverts.
	withNode(node *v1.Node, work func() error) error
	pods() []*v1.Pod
}

type ourEngine struct{ sim *simulator.Simulator }

func newOurEngine(context.Context) (engine, error) {
	snap, err := snapshot.New()
	if err != nil {
		return nil, err
	}
	sim, err := simulator.New(snap)
	return ourEngine{sim}, err
}

func (e ourEngine) loader(objects []runtime.Object) func(context.Context) error {
	return func(context.Context) error { return e.sim.Snapshot().Sync(objects...) }
}

func (e ourEngine) place(ctx context.Context, pod *v1.Pod) (*v1.Node, error) {
	placement, err := e.sim.Schedule(ctx, pod, simulator.FirstFit())
	if err != nil {
		return nil, err
	}
	if !placement.Fits() {
		return nil, errors.New(placement.Rejection.Message)
	}
	return e.sim.Snapshot().Node(placement.Node).Node(), nil
}

func (e ourEngine) withNode(node *v1.Node, work func() error) error {
	fork := e.sim.Snapshot().Fork()
	defer fork.Revert()
	if err := e.sim.Snapshot().Add(node); err != nil {
		return err
	}
	return work()
}

func (e ourEngine) pods() (pods []*v1.Pod) {
	for _, node := range e.sim.Snapshot().Nodes() {
		for _, pod := range node.Pods {
			pods = append(pods, pod.GetPod())
		}
	}
	return pods
}

// snapshotEngine is a ClusterSnapshot as an engine.
type snapshotEngine struct {
	clustersnapshot.ClusterSnapshot
}

func (e snapshotEngine) loader(objects []runtime.Object) func(context.Context) error {
	state := peer.StateOf(objects)
	return func(ctx context.Context) error { return state.Load(ctx, e.ClusterSnapshot) }
}

func (e snapshotEngine) place(_ context.Context, pod *v1.Pod) (*v1.Node, error) {
	name, err := e.SchedulePodOnAnyNodeMatching(pod, clustersnapshot.SchedulingOptions{})
	if err != nil {
		return nil, err
	}
	return e.node(name), nil
}

func (e snapshotEngine) node(name string) *v1.Node {
	if info, err := e.GetNodeInfo(name); err == nil {
		return info.Node()
	}
	return nil
}

func (e snapshotEngine) withNode(node *v1.Node, work func() error) error {
	e.Fork()
	defer e.Revert()
	if err := e.AddNodeInfo(ca.NewNodeInfo(node, nil)); err != nil {
		return err
	}
	return work()
}

func (e snapshotEngine) pods() (pods []*v1.Pod) {
	nodes, _ := e.ListNodeInfos() // the caller counts what it gets
	for _, node := range nodes {
		for _, pod := range node.Pods() {
			pods = append(pods, pod.Pod)
		}
	}
	return pods
}
