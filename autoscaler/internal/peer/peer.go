// Package peer sets up Cluster Autoscaler's own snapshot and estimator, for the
// tests and benchmarks that run them beside ours.
package peer

import (
	"context"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"sigs.k8s.io/cluster-autoscaler/pkg/estimator"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot/predicate"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot/store"
	csisnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/csi/snapshot"
	drasnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/snapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"
)

// NewSnapshot returns the snapshot that the autoscaler's builder makes, with
// DRA on. Its goroutines end with ctx.
func NewSnapshot(ctx context.Context, factory informers.SharedInformerFactory, parallelism int, csiAware bool) (clustersnapshot.ClusterSnapshot, error) {
	handle, err := ca.NewHandle(ctx, factory, nil, true, csiAware)
	if err != nil {
		return nil, err
	}
	return predicate.NewPredicateSnapshot(store.NewDeltaSnapshotStore(), handle, true, parallelism, csiAware, 0), nil
}

// State is the arguments of one SetClusterState.
type State struct {
	Nodes []*v1.Node
	Pods  []*v1.Pod
	DRA   *drasnapshot.Snapshot
	CSI   *csisnapshot.Snapshot // nil if there are no CSINodes
}

// StateOf sorts objects by kind. It copies claims, which the peer edits.
func StateOf(objects []runtime.Object) State {
	state := State{Nodes: All[*v1.Node](objects), Pods: All[*v1.Pod](objects)}
	claims := map[drasnapshot.ResourceClaimId]*resourcev1.ResourceClaim{}
	slices := map[string][]*resourcev1.ResourceSlice{}
	var shared []*resourcev1.ResourceSlice
	classes := map[string]*resourcev1.DeviceClass{}
	csiNodes := map[string]*storagev1.CSINode{}
	for _, object := range objects {
		switch o := object.(type) {
		case *resourcev1.ResourceClaim:
			claims[drasnapshot.GetClaimId(o)] = o.DeepCopy()
		case *resourcev1.ResourceSlice:
			if o.Spec.NodeName == nil {
				shared = append(shared, o)
			} else {
				slices[*o.Spec.NodeName] = append(slices[*o.Spec.NodeName], o)
			}
		case *resourcev1.DeviceClass:
			classes[o.Name] = o
		case *storagev1.CSINode:
			csiNodes[o.Name] = o
		}
	}
	state.DRA = drasnapshot.NewSnapshot(claims, slices, shared, classes)
	if len(csiNodes) > 0 {
		state.CSI = csisnapshot.NewSnapshot(csiNodes)
	}
	return state
}

// Load sets a snapshot to the state.
func (s State) Load(ctx context.Context, snap clustersnapshot.ClusterSnapshot) error {
	return snap.SetClusterState(ctx, s.Nodes, s.Pods, s.DRA, s.CSI)
}

// All returns the objects of type T.
func All[T runtime.Object](objects []runtime.Object) (found []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

// Estimate runs the binpacking estimator, with no limits, on groups of like pods.
func Estimate(ctx context.Context, snap clustersnapshot.ClusterSnapshot, template *ca.NodeInfo, fastPath bool, groups ...[]*v1.Pod) (nodes, placed int) {
	equivalent := make([]estimator.PodEquivalenceGroup, len(groups))
	for i, pods := range groups {
		equivalent[i].Pods = pods
	}
	limiter, orderer := estimator.NewThresholdBasedEstimationLimiter(nil), estimator.NewDecreasingPodOrderer()
	nodes, pods := estimator.NewBinpackingNodeEstimator(snap, limiter, orderer, nil, nil, fastPath).Estimate(ctx, equivalent, template, nil)
	return nodes, len(pods)
}
