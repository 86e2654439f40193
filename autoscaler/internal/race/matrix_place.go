package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"

	"github.com/kube-whatif/whatif/autoscaler"
	"github.com/kube-whatif/whatif/autoscaler/internal/peer"
	"github.com/kube-whatif/whatif/internal/oracle"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// A placer loads a cluster, and returns the call that places a pod in it.
type placer func(context.Context, []runtime.Object) (place func(*v1.Pod) (bool, error), err error)

func simulatorOf(objects []runtime.Object) (*simulator.Simulator, error) {
	snap, err := snapshot.New(objects...)
	if err != nil {
		return nil, err
	}
	return simulator.New(snap)
}

func ourPlacer(options ...simulator.PlaceOption) placer {
	return func(ctx context.Context, objects []runtime.Object) (func(*v1.Pod) (bool, error), error) {
		sim, err := simulatorOf(objects)
		return func(pod *v1.Pod) (bool, error) {
			placement, err := sim.Schedule(ctx, pod, options...)
			return placement.Fits(), err
		}, err
	}
}

// stockPlacer is kube-scheduler's own cycle, at its default parallelism.
func stockPlacer(ctx context.Context, objects []runtime.Object) (func(*v1.Pod) (bool, error), error) {
	config, err := latest.Default()
	if err != nil {
		return nil, err
	}
	stock, err := oracle.New(ctx, config, objects, scheduler.WithParallelism(config.Parallelism))
	return stock.Place, err
}

// snapshotPlacer is a ClusterSnapshot whose informers hold the cluster's storage.
func snapshotPlacer(create func(context.Context, informers.SharedInformerFactory) (clustersnapshot.ClusterSnapshot, error)) placer {
	return func(ctx context.Context, objects []runtime.Object) (func(*v1.Pod) (bool, error), error) {
		factory := emptyFactory()
		snap, err := create(ctx, factory)
		if err != nil {
			return nil, err
		}
		err = errors.Join(
			fill[*v1.PersistentVolume](factory.Core().V1().PersistentVolumes().Informer(), objects),
			fill[*v1.PersistentVolumeClaim](factory.Core().V1().PersistentVolumeClaims().Informer(), objects),
			fill[*storagev1.StorageClass](factory.Storage().V1().StorageClasses().Informer(), objects),
			peer.StateOf(objects).Load(ctx, snap),
		)
		return func(pod *v1.Pod) (bool, error) {
			_, err := snap.SchedulePodOnAnyNodeMatching(pod, clustersnapshot.SchedulingOptions{})
			if err != nil && err.Type() == clustersnapshot.SchedulingInternalError {
				return false, err
			}
			return err == nil, nil
		}, err
	}
}

func fill[T runtime.Object](informer cache.SharedIndexInformer, objects []runtime.Object) (err error) {
	for _, object := range peer.All[T](objects) {
		err = errors.Join(err, informer.GetIndexer().Add(object))
	}
	return err
}

func peerPlacer(parallelism int) placer {
	return snapshotPlacer(func(ctx context.Context, factory informers.SharedInformerFactory) (clustersnapshot.ClusterSnapshot, error) {
		return peer.NewSnapshot(ctx, factory, parallelism, false)
	})
}

var adapterPlacer = snapshotPlacer(func(ctx context.Context, factory informers.SharedInformerFactory) (clustersnapshot.ClusterSnapshot, error) {
	return autoscaler.NewClusterSnapshot(ctx, factory)
})

func (in input) by(load placer) trial {
	return func(ctx context.Context, c *cluster, m *measurement) (string, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		objects, pods := in.on(c)
		place, err := load(ctx, objects)
		if err != nil {
			return "", err
		}
		unfit := 0
		err = m.time(ctx, func() error {
			for _, pod := range pods {
				if fits, err := place(pod); err != nil {
					return err
				} else if !fits {
					unfit++
				}
			}
			return nil
		})
		answer := fmt.Sprintf("%d of %d pods placed", len(pods)-unfit, len(pods))
		if err == nil && (in.unfit && unfit < len(pods) || !in.unfit && unfit > 0) {
			err = errors.New(answer)
		}
		return answer, err
	}
}

// matrixRows time every feature on inputs that the other rows do not have. In the
// rows named scored, the other side is kube-scheduler.
func matrixRows() (rows []row) {
	for _, nodes := range []int{50, 500, 5000} {
		cluster, target := tu.Cluster{Nodes: nodes, PodsPerNode: 30, Seed: 7}, 2.0
		if nodes < 500 {
			target = 1
		}
		for _, in := range slices.Concat(podInputs(), deviceInputs()) {
			add := func(mode string, ours placer, others ...trial) {
				rows = append(rows, row{"matrix/" + in.name + "/" + mode, target, cluster, in.by(ours), others})
			}
			if add("scored", ourPlacer(), in.by(stockPlacer)); !in.scoredOnly {
				peers := []trial{in.by(peerPlacer(1)), in.by(peerPlacer(4))}
				add("first", ourPlacer(simulator.FirstFit(), simulator.WithoutPreemption(), simulator.WithoutReasons()), peers...)
				add("adapter", adapterPlacer, peers...)
			}
		}
		rows = append(rows, featureRows(cluster)...)
	}
	return append(rows, growthRows()...)
}
