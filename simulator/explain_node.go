package simulator

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/kube-whatif/whatif/framework"
)

func (a *annotator) untolerated(taints []v1.Taint) (v1.Taint, bool) {
	return corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, taints, a.pod.Spec.Tolerations,
		helper.DoNotScheduleTaintsFilterFunc(), a.features.EnableTaintTolerationComparisonOperators)
}

func (a *annotator) taints(node *v1.Node) (details []string) {
	for one := range slices.Chunk(node.Spec.Taints, 1) {
		if taint, found := a.untolerated(one); found {
			details = append(details, "taint "+taint.ToString())
		}
	}
	return details
}

func (a *annotator) ports(node *framework.NodeInfo) (details []string) {
	node, _ = a.withNominees(node)
	wanted := schedutil.GetHostPorts(a.pod)
	for _, other := range node.Pods {
		held := fwk.HostPortInfo{}
		for _, port := range schedutil.GetHostPorts(other.GetPod()) {
			held.Add(port.HostIP, string(port.Protocol), port.HostPort)
		}
		for _, port := range wanted {
			if held.CheckConflict(port.HostIP, string(port.Protocol), port.HostPort) {
				details = append(details, fmt.Sprintf("port %d/%s is held by pod %s", port.HostPort, port.Protocol, keyOf(other.GetPod())))
			}
		}
	}
	slices.Sort(details)
	return details
}
