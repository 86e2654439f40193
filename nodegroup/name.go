package nodegroup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
)

// NameOf returns the name of the group that [Infer] puts a node in: its pool,
// then its zone. Where Infer splits a pool, its groups' names begin with this.
//
// The pool is the value of byLabel, and the name is "" for a node without that
// label. If byLabel is empty, the pool is the one that EKS, GKE, AKS or Karpenter
// names, else the instance type, else the node's size.
func NameOf(node *v1.Node, byLabel string) string {
	pool := node.Labels[byLabel]
	if byLabel == "" {
		pool = poolName(node)
	}
	if pool == "" {
		return ""
	}
	return join(pool, firstLabel(node, v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone))
}

func poolName(node *v1.Node) string {
	machine := instanceType(node)
	if pool := firstLabel(node, "karpenter.sh/nodepool", "karpenter.sh/provisioner-name"); pool != "" {
		return join(pool, machine) // one such pool mixes many types
	}
	if pool := firstLabel(node, "eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
		"cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "agentpool"); pool != "" {
		return pool
	}
	machine = cmp.Or(machine, shape(node))
	if controlPlane(node) {
		return join("control-plane", machine)
	}
	return machine
}

func controlPlane(node *v1.Node) bool {
	_, ok := node.Labels["node-role.kubernetes.io/control-plane"]
	return ok
}

func instanceType(node *v1.Node) string {
	return firstLabel(node, v1.LabelInstanceTypeStable, v1.LabelInstanceType)
}

// capacityType says how a node is paid for, such as "spot" or "on-demand".
func capacityType(node *v1.Node) string {
	switch {
	case node.Labels["cloud.google.com/gke-spot"] == "true", node.Labels["kubernetes.azure.com/scalesetpriority"] == "spot":
		return "spot"
	case node.Labels["cloud.google.com/gke-preemptible"] == "true":
		return "preemptible"
	}
	stated := firstLabel(node, "karpenter.sh/capacity-type", "eks.amazonaws.com/capacityType")
	return cmp.Or(strings.ReplaceAll(strings.ToLower(stated), "_", "-"), "on-demand")
}

// split divides each group whose nodes differ in a trait, and adds the trait to
// the names of the parts.
func split(groups map[string][]*v1.Node, trait func(*v1.Node) string) map[string][]*v1.Node {
	parts := make(map[string][]*v1.Node, len(groups))
	for name, nodes := range groups {
		mixed := slices.ContainsFunc(nodes, func(node *v1.Node) bool { return trait(node) != trait(nodes[0]) })
		for _, node := range nodes {
			part := name
			if mixed {
				part = join(name, trait(node))
			}
			parts[part] = append(parts[part], node)
		}
	}
	return parts
}

// shape describes a node's size, such as "16cpu-64gi-2gpu". It rounds, since
// machines of one model report slightly different memory.
func shape(node *v1.Node) string {
	allocatable := node.Status.Allocatable
	s := fmt.Sprintf("%dcpu-%.0fgi", allocatable.Cpu().Value(), gibibytes(allocatable))
	if n := accelerators(allocatable); n > 0 {
		s += fmt.Sprintf("-%dgpu", n)
	}
	return s
}

func firstLabel(node *v1.Node, keys ...string) string {
	for _, key := range keys {
		if value := node.Labels[key]; value != "" {
			return value
		}
	}
	return ""
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-")
}
