package nodegroup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	quota "k8s.io/apiserver/pkg/quota/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// ErrNoNodes is wrapped by [Infer] when there is no node to learn from.
var ErrNoNodes = errors.New("no node to infer a node group from")

// Infer returns, by name, a group for each [NameOf] among a cluster's nodes.
// Without byLabel, one that mixes instance types, or spot and on-demand nodes, is
// split. Control-plane nodes count only if there are no others. The groups have
// no cost and no limit.
//
// Each is modelled on one node, by preference a healthy one of the group's most
// common size, as it was when new: without cordon, passing taints or images, and
// with its devices, CSINode, local volumes and storage capacity all unused. What
// its static pods request is taken off its allocatable.
func Infer(objects []runtime.Object, byLabel string) ([]*NodeGroup, error) {
	members := membersOf(objects, byLabel)
	switch {
	case len(members) > 0:
	case byLabel != "":
		return nil, fmt.Errorf("%w: none has the label %q", ErrNoNodes, byLabel)
	default:
		return nil, ErrNoNodes
	}

	belongings := indexBelongings(objects)
	var groups []*NodeGroup
	for _, name := range slices.Sorted(maps.Keys(members)) {
		g, err := modelGroup(name, members[name], belongings)
		if err != nil {
			return nil, err
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// membersOf returns the nodes of each group.
func membersOf(objects []runtime.Object, byLabel string) map[string][]*v1.Node {
	var nodes []*v1.Node
	for _, object := range objects {
		if node, ok := object.(*v1.Node); ok && !node.Status.Allocatable.Pods().IsZero() && NameOf(node, byLabel) != "" {
			nodes = append(nodes, node)
		}
	}
	if workers := slices.DeleteFunc(slices.Clone(nodes), controlPlane); len(workers) > 0 {
		nodes = workers
	}
	members := map[string][]*v1.Node{}
	for _, node := range nodes {
		name := NameOf(node, byLabel)
		members[name] = append(members[name], node)
	}
	if byLabel != "" {
		return members
	}
	return split(split(members, instanceType), capacityType)
}

// modelGroup bases a group on the best of its nodes that gives a valid one.
func modelGroup(name string, nodes []*v1.Node, belongings *belongings) (*NodeGroup, error) {
	var first error
	for _, node := range bestFirst(nodes, belongings) {
		g := &NodeGroup{
			TypeMeta:   metav1.TypeMeta{APIVersion: GroupVersion.String(), Kind: "NodeGroup"},
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       Spec{Template: asNew(node, belongings.staticPods[node.Name]), Objects: belongings.of(node)},
		}
		err := g.Validate()
		if err == nil {
			return g, nil
		}
		first = cmp.Or(first, fmt.Errorf("infer from node %s: %w", node.Name, err))
	}
	return nil, first
}

func bestFirst(nodes []*v1.Node, belongings *belongings) []*v1.Node {
	type rank struct {
		troubles int
		shape    string
	}
	ranks := make(map[*v1.Node]rank, len(nodes))
	count := map[string]int{}
	for _, node := range nodes {
		ranks[node] = rank{troubles(node), shape(node)}
		count[ranks[node].shape]++
	}
	return slices.SortedFunc(slices.Values(nodes), func(a, b *v1.Node) int {
		return cmp.Or(
			cmp.Compare(ranks[a].troubles, ranks[b].troubles),
			cmp.Compare(count[ranks[b].shape], count[ranks[a].shape]),
			// A node that has just started may not have published its devices yet.
			cmp.Compare(len(belongings.slices[b.Name]), len(belongings.slices[a.Name])),
			// A taint that its peers lack was put on this node alone.
			cmp.Compare(len(a.Spec.Taints), len(b.Spec.Taints)),
			cmp.Compare(a.Name, b.Name),
		)
	})
}

// troubles counts the signs that a node is starting, failing or leaving.
func troubles(node *v1.Node) (n int) {
	if node.Spec.Unschedulable {
		n++
	}
	if slices.ContainsFunc(node.Spec.Taints, passing) {
		n++
	}
	if slices.ContainsFunc(node.Status.Conditions, func(c v1.NodeCondition) bool {
		return c.Type == v1.NodeReady && c.Status != v1.ConditionTrue
	}) {
		n++
	}
	return n
}

func asNew(node *v1.Node, staticPods []*v1.Pod) v1.Node {
	return v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels},
		Spec:       v1.NodeSpec{Taints: slices.DeleteFunc(slices.Clone(node.Spec.Taints), passing)},
		Status: v1.NodeStatus{
			Capacity:         node.Status.Capacity,
			Allocatable:      leftBy(staticPods, node.Status.Allocatable),
			DeclaredFeatures: node.Status.DeclaredFeatures,
			Conditions:       []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}},
		},
	}
}

// leftBy returns what some pods leave of a node's allocatable.
func leftBy(pods []*v1.Pod, allocatable v1.ResourceList) v1.ResourceList {
	for _, pod := range pods {
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
		requests[v1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
		allocatable = quota.SubtractWithNonNegativeResult(allocatable, quota.Mask(requests, quota.ResourceNames(allocatable)))
	}
	return allocatable
}

// passingTaints begin the keys of taints that describe a moment in one node's life.
var passingTaints = []string{
	"node.kubernetes.io/",
	"node.cloudprovider.kubernetes.io/",
	"node.cluster.x-k8s.io/uninitialized",
	"ToBeDeletedByClusterAutoscaler",
	"DeletionCandidateOfClusterAutoscaler",
	"ignore-taint.cluster-autoscaler.kubernetes.io/",
	"startup-taint.cluster-autoscaler.kubernetes.io/",
	"status-taint.cluster-autoscaler.kubernetes.io/",
	"karpenter.sh/disrupt",
	"karpenter.sh/unregistered",
	"cloud.google.com/impending-node-termination",
	"aws-node-termination-handler/",
}

func passing(taint v1.Taint) bool {
	return strings.HasSuffix(taint.Key, "/agent-not-ready") ||
		slices.ContainsFunc(passingTaints, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}
