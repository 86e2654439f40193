package autoscaler

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	csisnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/csi/snapshot"
	drasnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/snapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
)

// SetClusterState ends all forks and replaces the snapshot's contents. A pod
// goes on the node that it is bound or else nominated to, and is left out if
// that node is not given. With a nil csi, CSINodes come from the informer.
//
// Nodes and pods that are the same pointers as last time are kept, with all that
// is known about them. It neither keeps nor edits dra and csi.
func (s *ClusterSnapshot) SetClusterState(ctx context.Context, nodeList []*v1.Node, pods []*v1.Pod, dra *drasnapshot.Snapshot, csi *csisnapshot.Snapshot) error {
	if dra == nil {
		dra = drasnapshot.NewEmptySnapshot()
	}
	podsOn, err := groupByNode(ctx, nodeList, pods, dra)
	if err != nil {
		return err
	}
	before := slices.Clone(s.table.Infos())
	if err := s.syncObjects(nodeList, dra, csi); err != nil {
		return err
	}
	for len(s.forks) > 0 {
		utilruntime.Must(s.Commit())
	}
	for _, node := range before {
		if podsOn[node.Node().Name] == nil {
			// The table keeps the pods of a missing node, in case it comes back.
			for _, pod := range node.Pods {
				s.table.RemovePod(pod.GetPod())
			}
		}
	}
	s.syncPods(podsOn, len(pods))
	s.infos = nodes.Mirror[*ca.NodeInfo]{} // slices and CSINodes may have changed
	return nil
}

// Clear ends all forks and removes everything but what the informers hold.
func (s *ClusterSnapshot) Clear() {
	if err := s.SetClusterState(s.ctx, nil, nil, nil, nil); err != nil {
		utilruntime.HandleErrorWithContext(s.ctx, err, "Could not clear the cluster snapshot")
	}
}

// syncObjects sets everything but pods.
func (s *ClusterSnapshot) syncObjects(nodeList []*v1.Node, dra *drasnapshot.Snapshot, csi *csisnapshot.Snapshot) error {
	objects := appendAll(cached(s.sources.always...), nodeList)
	claims, claimsErr := dra.ResourceClaims().List()
	resourceSlices, slicesErr := dra.ResourceSlices().ListWithDeviceTaintRules()
	classes, classesErr := dra.DeviceClasses().List()
	if err := errors.Join(claimsErr, slicesErr, classesErr); err != nil {
		return fmt.Errorf("list the DRA snapshot: %w", err)
	}
	objects = appendAll(appendAll(appendAll(objects, claims), resourceSlices), classes)

	listed := sets.New[string]()
	if csi == nil {
		for _, csiNode := range cached(s.sources.csiNodes) {
			objects = append(objects, csiNode)
			listed.Insert(csiNode.(*storagev1.CSINode).Name)
		}
	} else {
		csiNodes, err := csi.CSINodes().List()
		if err != nil {
			return fmt.Errorf("list the CSI snapshot: %w", err)
		}
		objects = appendAll(objects, csiNodes)
	}

	if err := s.engine.Sync(objects...); err != nil {
		return err
	}
	s.listedCSINodes = listed
	// Sync trusts resourceVersion, but the autoscaler edits copies of nodes, for
	// example to mark them unready while their GPUs start.
	return s.engine.Update(appendAll(nil, slices.DeleteFunc(slices.Clone(nodeList), func(node *v1.Node) bool {
		return s.table.Get(node.Name).Node() == node
	}))...)
}

func appendAll[T runtime.Object](objects []runtime.Object, more []T) []runtime.Object {
	objects = slices.Grow(objects, len(more))
	for _, object := range more {
		objects = append(objects, object)
	}
	return objects
}
