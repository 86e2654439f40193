package autoscaler

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	drasnapshot "sigs.k8s.io/cluster-autoscaler/pkg/simulator/dynamicresources/snapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"
)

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

// A placement is a pod, as the caller gave it, and the slot of its node.
type placement struct {
	pod  *v1.Pod
	slot int
}

// reloadShare says when to build all nodes anew: changing one pod costs about
// as much as loading this many.
const reloadShare = 8

// syncPods changes only the pods that differ, unless so many do that a reload is cheaper.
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
