package simulator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	schedframework "k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
)

// An annotator finds what is behind the plugins' objections to one pod. What it
// must gather from the whole cluster, it gathers once and only when asked.
type annotator struct {
	snapshot *snapshot.Snapshot
	pod      *v1.Pod
	features feature.Features

	neighbors map[string][]neighborhood // by InterPodAffinity's reason
	spreads   []spread
	sharers   []string
	devices   *deviceAnnotator
}

func newAnnotator(snap *snapshot.Snapshot, pod *v1.Pod) *annotator {
	return &annotator{snapshot: snap, pod: pod, features: feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)}
}

func (a *annotator) objections(ctx context.Context, node *framework.NodeInfo, status *fwk.Status) []Objection {
	reasons := status.Reasons()
	if len(reasons) == 0 {
		reasons = []string{"rejected with no reason given"}
	}
	objections := make([]Objection, len(reasons))
	for i, reason := range reasons {
		o := &objections[i]
		*o = Objection{Plugin: status.Plugin(), Message: reason, Unresolvable: status.Code() == fwk.UnschedulableAndUnresolvable}
		switch o.Plugin {
		case names.NodeResourcesFit:
			o.Shortage, o.Details = a.shortage(node, reason)
		case names.TaintToleration:
			o.Details = a.taints(node.Node())
		case names.NodeUnschedulable:
			o.Details = []string{"the node is cordoned"}
		case names.NodeAffinity:
			o.Details = a.labels(node.Node())
		case names.NodePorts:
			o.Details = a.ports(node)
		case names.InterPodAffinity:
			o.Details = a.affinity(node.Node(), reason)
		case names.PodTopologySpread:
			o.Details = a.skews(node.Node())
		case names.VolumeBinding, names.VolumeZone, names.VolumeRestrictions, names.NodeVolumeLimits:
			o.Details = a.volumes(node.Node(), reason)
		case names.DynamicResources:
			if a.devices == nil {
				a.devices = newDeviceAnnotator(a)
			}
			o.Details = a.devices.details(ctx, node.Node())
		}
	}
	return objections
}

// withNominees returns a node with the nominated pods that the pod must make way
// for, and their names.
func (a *annotator) withNominees(node *framework.NodeInfo) (crowded *framework.NodeInfo, nominees []string) {
	crowded = node
	for _, other := range a.snapshot.Nominated(node.Node().Name) {
		if other.UID == a.pod.UID || corev1helpers.PodPriority(other) < corev1helpers.PodPriority(a.pod) {
			continue
		}
		if crowded == node {
			crowded = node.SnapshotConcrete()
		}
		info, _ := schedframework.NewPodInfo(other) // usable even if a term does not parse
		crowded.AddPodInfo(info)
		nominees = append(nominees, keyOf(other).String())
	}
	return crowded, nominees
}

// nameSome lists the first few names in order, and counts the rest.
func nameSome(names []string) string {
	const most = 3
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
