package simulator

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// acrossZones reports whether a constraint holds pods level across groups of nodes.
func acrossZones(c v1.TopologySpreadConstraint) bool {
	return c.WhenUnsatisfiable == v1.DoNotSchedule && c.TopologyKey != v1.LabelHostname
}

// zonesOf returns about how many domains a pod is spread over, or 0 if it is not.
func (p *planner) zonesOf(pod *v1.Pod) (zones int) {
	for _, c := range pod.Spec.TopologySpreadConstraints {
		if !acrossZones(c) {
			continue
		}
		if p.zones[c.TopologyKey] == 0 {
			values := sets.New[string]()
			for _, node := range p.nodes.Infos()[:p.existing] {
				values.Insert(node.Node().Labels[c.TopologyKey])
			}
			p.zones[c.TopologyKey] = max(values.Delete("").Len(), 1)
		}
		zones = max(zones, p.zones[c.TopologyKey], int(ptr.Deref(c.MinDomains, 1)))
	}
	return zones
}

// worthLater returns the worth of the spread pods that a new node will take once
// the other zones have caught up. Their skew lets it have only a few at first, so a
// large node would otherwise look no better than a small one. It finds out with
// copies of the zone's share of the pods, which are free of that constraint.
func (k *packer) worthLater(ctx context.Context, slot int, taken []*demand) (worth float64, err error) {
	if len(taken) == 0 || len(k.supplies) == 1 || !k.spreads {
		return 0, nil
	}
	fork := k.snapshot.Fork()
	defer fork.Revert()
	onNode, refusals := map[*demand]int{}, 0
	for _, d := range taken {
		onNode[d]++
	}
	for _, d := range k.demands {
		if d.zones == 0 || refusals == maxRefusals {
			continue
		}
		here, waiting := onNode[d], d.pods[d.next:]
		share := (len(waiting)+here+d.zones-1)/d.zones - here
		for _, i := range waiting[:max(share, 0)] {
			free := *k.queue.pods[i]
			free.Spec.TopologySpreadConstraints = slices.DeleteFunc(slices.Clone(free.Spec.TopologySpreadConstraints), acrossZones)
			_, placement, err := k.try(ctx, &free, only(slot))
			if err != nil {
				return 0, err
			}
			if !placement.Fits() {
				refusals++
				break
			}
			worth, refusals = worth+d.price, 0
		}
	}
	return worth, nil
}
