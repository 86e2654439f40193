package nodes

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
)

func newInfo(node *v1.Node, pods ...fwk.PodInfo) *Info {
	info := framework.NewNodeInfo()
	info.SetNode(node)
	info.Pods = slices.Grow(info.Pods, len(pods))
	for _, pod := range pods {
		info.AddPodInfo(pod)
	}
	return info
}

func withReplicas(old *Info, pods []fwk.PodInfo) *Info {
	if hasHostPorts(pods[0]) {
		return newInfo(old.Node(), slices.Concat(old.Pods, pods)...)
	}
	info := editable(old, pods[0])
	info.Pods = append(make([]fwk.PodInfo, 0, len(old.Pods)+len(pods)), old.Pods...)
	for _, list := range affinityLists(info) {
		*list = slices.Clip(*list)
	}
	for _, pod := range pods {
		info.AddPodInfo(pod)
	}
	return info
}

func withoutPod(old *Info, pod fwk.PodInfo) *Info {
	rest := without(old.Pods, pod)
	if hasHostPorts(pod) {
		// Used ports are a set: subtracting would free one that two pods share.
		return newInfo(old.Node(), rest...)
	}
	// RemovePod searches by UID and reorders. Show it this pod alone.
	info := editable(old, pod)
	info.Pods = []fwk.PodInfo{pod}
	for _, list := range affinityLists(info) {
		*list = nil
	}
	_ = info.RemovePod(klog.Logger{}, pod.GetPod()) // the pod is there, and has a UID
	info.Pods = rest
	before := affinityLists(old)
	for i, list := range affinityLists(info) {
		*list = without(*before[i], pod)
	}
	return info
}

// editable copies the totals that a pod without host ports changes, and shares
// the rest.
func editable(old *Info, pod fwk.PodInfo) *Info {
	info := *old
	info.Requested = old.Requested.Clone()
	info.NonZeroRequested = old.NonZeroRequested.Clone()
	for range framework.PodPVCKeys(pod.GetPod()) {
		info.PVCRefCounts = maps.Clone(old.PVCRefCounts)
		break
	}
	return &info
}

func affinityLists(info *Info) [3]*[]fwk.PodInfo {
	return [...]*[]fwk.PodInfo{
		&info.PodsWithAffinity,
		&info.PodsWithRequiredAntiAffinity,
		&info.PodsWithRequiredNonHostScopedAntiAffinity,
	}
}

func without(pods []fwk.PodInfo, pod fwk.PodInfo) []fwk.PodInfo {
	i := slices.Index(pods, pod)
	if i < 0 {
		return pods
	}
	return slices.Concat(pods[:i], pods[i+1:])
}

func hasHostPorts(pod fwk.PodInfo) bool { return len(schedutil.GetHostPorts(pod.GetPod())) > 0 }
