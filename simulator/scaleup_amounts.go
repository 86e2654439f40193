package simulator

import (
	"math"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/framework"
)

// amounts are pods, CPU, memory and storage, then the planner's scalars.
type amounts []float64

func (p *planner) amountsOf(r fwk.Resource, pods int) amounts {
	a := append(make(amounts, 0, 4+len(p.scalars)),
		float64(pods), float64(r.GetMilliCPU()), float64(r.GetMemory()), float64(r.GetEphemeralStorage()))
	for _, name := range p.scalars {
		a = append(a, float64(r.GetScalarResources()[name]))
	}
	return a
}

func (p *planner) roomOn(node *framework.NodeInfo) amounts {
	room := p.amountsOf(node.Allocatable, node.Allocatable.AllowedPodNumber)
	for i, used := range p.amountsOf(node.Requested, len(node.Pods)) {
		room[i] = max(room[i]-used, 0)
	}
	return room
}

func (a amounts) add(b amounts, times float64) {
	for i := range a {
		a[i] += times * b[i]
	}
}

func (a amounts) within(room amounts) bool {
	for i := range a {
		if a[i] > room[i] {
			return false
		}
	}
	return true
}

// share returns the largest fraction of room that a takes of any one resource.
func (a amounts) share(room amounts) (share float64) {
	for i := range a {
		if room[i] > 0 {
			share = max(share, a[i]/room[i])
		}
	}
	return share
}

// timesWithin returns how many times a fits in room.
func (a amounts) timesWithin(room amounts) float64 {
	times := math.Inf(1)
	for i := range a {
		if a[i] > 0 {
			times = min(times, max(math.Floor(room[i]/a[i]), 0))
		}
	}
	return times
}
