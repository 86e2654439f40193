package nodegroup

import (
	"path"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// Weights in cores, in rough proportion to what clouds charge.
const (
	gibWeight         = 0.125
	acceleratorWeight = 20
	minSize           = 0.001 // no node is free
)

// acceleratorNames end a resource's name (nvidia.com/gpu) or begin a driver's
// (gpu.nvidia.com).
var acceleratorNames = []string{"gpu", "tpu", "neuron", "gaudi"}

// Size weighs a node of a group that has no cost: 1 for each core, 1 for each
// 8 GiB of memory and 20 for each accelerator. It is always positive.
func (g *NodeGroup) Size() float64 {
	allocatable := g.Spec.Template.Status.Allocatable
	var devices int64
	for _, slice := range objectsOf[*resourcev1.ResourceSlice](g) {
		if kind, _, _ := strings.Cut(slice.Spec.Driver, "."); slices.Contains(acceleratorNames, kind) {
			devices += int64(len(slice.Spec.Devices))
		}
	}
	// A node may offer the same accelerators both ways.
	devices = max(devices, accelerators(allocatable))
	return max(minSize, allocatable.Cpu().AsApproximateFloat64()+gibWeight*gibibytes(allocatable)+acceleratorWeight*float64(devices))
}

func gibibytes(resources v1.ResourceList) float64 {
	return resources.Memory().AsApproximateFloat64() / (1 << 30)
}

func accelerators(resources v1.ResourceList) (n int64) {
	for name, quantity := range resources {
		if slices.Contains(acceleratorNames, path.Base(string(name))) {
			n += quantity.Value()
		}
	}
	return n
}
