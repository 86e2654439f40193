package autoscaler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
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

// podsByNode has an entry for every node.
type podsByNode map[string]*nodePods

// nodePods are the pods of one node. Unready ones need a copy, with a UID and
// the node's name, before the table can take them.
type nodePods struct{ ready, unready []*v1.Pod }

// groupByNode also checks that the pods' claims exist, so that it is the only
// pass which reads every pod.
func groupByNode(ctx context.Context, nodeList []*v1.Node, pods []*v1.Pod, dra *drasnapshot.Snapshot) (podsByNode, error) {
	podsOn := make(podsByNode, len(nodeList))
	for _, node := range nodeList {
		podsOn[node.Name] = &nodePods{ready: make([]*v1.Pod, 0, len(pods)/len(nodeList))}
	}
	claims, strays := dra.ResourceClaims(), 0
	for _, pod := range pods {
		list := podsOn[cmp.Or(pod.Spec.NodeName, pod.Status.NominatedNodeName)]
		if list == nil {
			strays++
			continue
		}
		if err := checkClaims(claims, pod); err != nil {
			return nil, err
		}
		if pod.Spec.NodeName != "" && pod.UID != "" {
			list.ready = append(list.ready, pod)
		} else {
			list.unready = append(list.unready, pod)
		}
	}
	if strays > 0 {
		klog.FromContext(ctx).V(1).Info("Left out pods whose node is not in the snapshot", "count", strays)
	}
	return podsOn, nil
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

// A placement is a pod, as the caller gave it, and the slot of its node.
type placement struct {
	pod  *v1.Pod
	slot int
}

// reloadShare says when to build all nodes anew: changing one pod costs about
// as much as loading this many.
const reloadShare = 8

func (s *ClusterSnapshot) syncPods(podsOn podsByNode, total int) {
	gone, came, few := s.diffPods(podsOn, total/reloadShare)
	if !few {
		gone, came = nil, s.reloadPods(podsOn)
	}
	for _, pod := range gone {
		s.table.RemovePod(pod)
	}
	for _, p := range came {
		s.addPod(p.pod, p.slot)
	}
}

// diffPods gives up once more than limit pods differ.
func (s *ClusterSnapshot) diffPods(podsOn podsByNode, limit int) (gone []*v1.Pod, came []placement, ok bool) {
	var wanted []*v1.Pod
	for slot, node := range s.table.Infos() {
		pods := podsOn[node.Node().Name]
		wanted = append(append(wanted[:0], pods.ready...), pods.unready...)
		for _, info := range node.Pods {
			held := info.(*ca.PodInfo)
			if i := slices.Index(wanted, held.Pod); i >= 0 && slices.Equal(held.NeededResourceClaims, s.claimsOf(held.Pod)) {
				wanted = slices.Delete(wanted, i, i+1)
			} else {
				gone = append(gone, held.GetPod())
			}
		}
		for _, pod := range wanted {
			came = append(came, placement{pod, slot})
		}
		if len(gone)+len(came) > limit {
			return nil, nil, false
		}
	}
	return gone, came, true
}

// reloadPods loads the ready pods, and returns the others.
func (s *ClusterSnapshot) reloadPods(podsOn podsByNode) (rest []placement) {
	nodeList, ready := make([]*v1.Node, s.table.Len()), make([][]*v1.Pod, s.table.Len())
	for slot, node := range s.table.Infos() {
		pods := podsOn[node.Node().Name]
		nodeList[slot], ready[slot] = node.Node(), pods.ready
		for _, pod := range pods.unready {
			rest = append(rest, placement{pod, slot})
		}
	}
	s.table.Fill(nodeList, ready)
	return rest
}
