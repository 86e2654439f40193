package nodegroup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
)

// NameOf returns the name of the group that [Infer] puts a node in: its pool,
// then its zone.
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
	machine := firstLabel(node, v1.LabelInstanceTypeStable, v1.LabelInstanceType)
	if pool := firstLabel(node, "karpenter.sh/nodepool", "karpenter.sh/provisioner-name"); pool != "" {
		return join(pool, machine) // one such pool mixes many types
	}
	if pool := firstLabel(node, "eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
		"cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "agentpool"); pool != "" {
		return pool
	}
	machine = cmp.Or(machine, shape(node))
	if _, ok := node.Labels["node-role.kubernetes.io/control-plane"]; ok {
		return join("control-plane", machine)
	}
	return machine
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
