package report

import v1 "k8s.io/api/core/v1"

// Devices stands, among a node's resources, for the devices in its ResourceSlices.
const Devices v1.ResourceName = "devices"

// NodeUse is how full a node is before and after the change that was asked about.
type NodeUse struct {
	Name, Zone, Group string
	Allocatable       v1.ResourceList
	// Before and After are what its pods request, and their number. Before is nil
	// for a new node, and After for one that is removed.
	Before, After v1.ResourceList
	// Arriving and Leaving name the workload of each pod that comes or goes.
	Arriving, Leaving []string
	// Blocked says that it was to be drained, and cannot be.
	Blocked bool
}
