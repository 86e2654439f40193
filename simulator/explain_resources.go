package simulator

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"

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
