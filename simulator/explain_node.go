package simulator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/amount"
)

// Shortage is a resource of which a node has too little, in the scheduler's
// units: millicores for CPU, and otherwise bytes or pieces.
type Shortage struct {
	Resource                     v1.ResourceName
	Requested, Used, Allocatable int64
}

// Missing returns how much more the node would need.
func (s Shortage) Missing() int64 { return s.Requested + s.Used - s.Allocatable }

// String returns, for example, "needs 2, and 500m of 4 is free: 1.5 short".
func (s Shortage) String() string {
	in := func(n int64) string { return amount.Format(s.Resource, n) }
	if s.Allocatable == 0 {
		return fmt.Sprintf("needs %s, and the node has none", in(s.Requested))
	}
	return fmt.Sprintf("needs %s, and %s of %s is free: %s short", in(s.Requested), in(max(s.Allocatable-s.Used, 0)), in(s.Allocatable), in(s.Missing()))
}

func (a *annotator) shortage(node *framework.NodeInfo, reason string) (*Shortage, []string) {
	crowded, nominees := a.withNominees(node)
	for _, lack := range noderesources.Fits(a.pod, crowded, a.snapshot, noderesources.ResourceRequestsOptions{
		EnablePodLevelResources:           a.features.EnablePodLevelResources,
		EnableDRAExtendedResource:         a.features.EnableDRAExtendedResource,
		EnableDRANodeAllocatableResources: a.features.EnableDRANodeAllocatableResources,
	}) {
		if lack.Reason != reason {
			continue
		}
		shortage := &Shortage{lack.ResourceName, lack.Requested, lack.Used, lack.Capacity}
		details := []string{shortage.String()}
		if len(nominees) > 0 {
			details = append(details, "room is kept for the nominated "+nameSome(nominees))
		}
		return shortage, details
	}
	return nil, nil
}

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

// labels names each part of the pod's node selector and affinity that a node fails.
func (a *annotator) labels(node *v1.Node) (details []string) {
	for _, key := range slices.Sorted(maps.Keys(a.pod.Spec.NodeSelector)) {
		want := a.pod.Spec.NodeSelector[key]
		if got, ok := node.Labels[key]; !ok || got != want {
			details = append(details, fmt.Sprintf("needs %s=%s, and %s", key, want, labelOf(node, key)))
		}
	}
	if affinity := a.pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		details = append(details, unmet(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, node)...)
	}
	return details
}

// unmet says, for each term of a selector that a node does not match, what the
// term first asks that the node lacks.
func unmet(selector *v1.NodeSelector, node *v1.Node) (details []string) {
	if reaches(selector, node) {
		return nil
	}
	fails := func(term v1.NodeSelectorTerm) bool {
		return !reaches(&v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}}, node)
	}
	for _, term := range selector.NodeSelectorTerms {
		verb := "needs"
		if len(details) > 0 {
			verb = "or needs"
		}
		if i := slices.IndexFunc(term.MatchExpressions, func(r v1.NodeSelectorRequirement) bool {
			return fails(v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{r}})
		}); i >= 0 {
			r := term.MatchExpressions[i]
			details = append(details, fmt.Sprintf("%s %s, and %s", verb, requirementText(r), labelOf(node, r.Key)))
			continue
		}
		for _, r := range term.MatchFields {
			if fails(v1.NodeSelectorTerm{MatchFields: []v1.NodeSelectorRequirement{r}}) {
				details = append(details, verb+" "+requirementText(r))
			}
		}
	}
	return details
}

// reaches reports whether a selector, which may be nil, allows a node.
func reaches(selector *v1.NodeSelector, node *v1.Node) bool {
	if selector == nil {
		return true
	}
	matches, _ := corev1helpers.MatchNodeSelectorTerms(node, selector) // a bad term matches nothing
	return matches
}

func requirementText(r v1.NodeSelectorRequirement) string {
	if len(r.Values) == 0 {
		return r.Key + " " + string(r.Operator)
	}
	return fmt.Sprintf("%s %s (%s)", r.Key, strings.ToLower(string(r.Operator)), nameSome(r.Values))
}

func labelOf(node *v1.Node, key string) string {
	if value, ok := node.Labels[key]; ok {
		return fmt.Sprintf("the node has %q", value)
	}
	return "the node has no such label"
}
