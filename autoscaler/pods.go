package autoscaler

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/snapshot"
)

// ForceAddPod puts a pod on a node. It runs no plugin and leaves the pod's
// claims alone, but they must exist.
func (s *ClusterSnapshot) ForceAddPod(pod *v1.Pod, nodeName string) error {
	if err := checkClaims(s.ResourceClaims(), pod); err != nil {
		return err
	}
	return s.StorePodInfo(&ca.PodInfo{Pod: pod, NeededResourceClaims: s.claimsOf(pod)}, nodeName)
}

// StorePodInfo is ForceAddPod, but takes the claims on trust.
func (s *ClusterSnapshot) StorePodInfo(info *ca.PodInfo, nodeName string) error {
	slot, ok := s.table.Slot(nodeName)
	if !ok {
		return clustersnapshot.ErrNodeNotFound
	}
	s.addPodInfo(info, slot)
	return nil
}

// UnschedulePod takes a pod off a node. Its claims stay, and give up their
// devices unless other pods share them.
func (s *ClusterSnapshot) UnschedulePod(namespace, podName, nodeName string) error {
	pod, err := s.podOn(namespace, podName, nodeName)
	if err != nil {
		return err
	}
	if err := s.releaseClaims(pod); err != nil {
		return err
	}
	s.table.RemovePod(pod)
	return nil
}

// ForceRemovePod takes a pod off a node, and leaves its claims alone.
func (s *ClusterSnapshot) ForceRemovePod(namespace, podName, nodeName string) error {
	pod, err := s.podOn(namespace, podName, nodeName)
	if err != nil {
		return err
	}
	s.table.RemovePod(pod)
	return nil
}

// RemovePodInfo is ForceRemovePod.
func (s *ClusterSnapshot) RemovePodInfo(namespace, podName, nodeName string) error {
	return s.ForceRemovePod(namespace, podName, nodeName)
}

// podOn returns a pod as the plugins see it.
func (s *ClusterSnapshot) podOn(namespace, podName, nodeName string) (*v1.Pod, error) {
	node := s.table.Get(nodeName)
	if node == nil {
		return nil, clustersnapshot.ErrNodeNotFound
	}
	for _, info := range node.Pods {
		if pod := info.GetPod(); pod.Name == podName && pod.Namespace == namespace {
			return pod, nil
		}
	}
	return nil, fmt.Errorf("pod %s/%s not found on node %s", namespace, podName, nodeName)
}

func (s *ClusterSnapshot) addPod(pod *v1.Pod, slot int) {
	s.table.AddPodInfo(slot, s.podInfo(pod, s.boundTo(slot, pod)))
}

func (s *ClusterSnapshot) addPodInfo(given *ca.PodInfo, slot int) {
	info := s.podInfo(given.Pod, s.boundTo(slot, given.Pod))
	info.NeededResourceClaims = given.NeededResourceClaims
	s.table.AddPodInfo(slot, info)
}

// podInfo has two faces: the autoscaler reads the field Pod and gets back what
// it gave, and the plugins call GetPod and get the pod bound to its node.
func (s *ClusterSnapshot) podInfo(given, bound *v1.Pod) *ca.PodInfo {
	info := s.table.PodInfo(bound).(*ca.PodInfo)
	info.Pod = given
	return info
}

// boundTo returns the pod, or a copy, with a UID and the name of its node.
func (s *ClusterSnapshot) boundTo(slot int, pod *v1.Pod) *v1.Pod {
	if name := s.table.Infos()[slot].Node().Name; pod.Spec.NodeName != name {
		pod = new(*pod)
		pod.Spec.NodeName = name
	}
	return snapshot.WithUID(pod)
}
