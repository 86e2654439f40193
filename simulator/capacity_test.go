package simulator_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestCapacityAgreesWithFit(t *testing.T) {
	uneven := list(cpuNode("a", 2, tu.Zone("1")), cpuNode("b", 8, tu.Zone("2")), cpuNode("c", 8, tu.Zone("2")))
	racked := func(name string, cpus int, zone, rack string) *v1.Node {
		return cpuNode(name, cpus, tu.Zone(zone), tu.NodeLabels("rack="+rack))
	}
	for name, test := range map[string]struct {
		cluster []runtime.Object
		rules   []tu.PodOption
		want    int
	}{
		"affinity by node": {uneven, []tu.PodOption{tu.Affinity(v1.LabelHostname, "app=web")}, 8},
		"affinity by zone": {uneven, []tu.PodOption{tu.Affinity(v1.LabelTopologyZone, "app=web")}, 16},
		"one spread":       {uneven, []tu.PodOption{tu.Spread(v1.LabelTopologyZone, 1, "app=web")}, 5},
		"a shared claim": {
			append(list(tu.DeviceClass("gpu"), tu.Devices("a", 1), tu.Devices("b", 1), tu.DeviceClaim("shared", "gpu", 1)), uneven...),
			[]tu.PodOption{tu.Claims("shared")}, 8,
		},
		"rules that cross": {
			list(racked("a", 16, "0", "w"), racked("b", 2, "1", "x"), racked("c", 8, "1", "y"), racked("d", 8, "2", "x")),
			[]tu.PodOption{tu.AntiAffinity(v1.LabelTopologyZone, "app=web"), tu.AntiAffinity("rack", "app=web")}, 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim, options := tu.Simulator(t, test.cluster...), append(slices.Clip(test.rules), tu.Requests("cpu=1"))
			all, err := sim.Capacity(t.Context(), list(tu.ReplicaSet("web", 1, options...)), simulator.CapacityOptions{})
			tu.Must(t, err)
			fit, err := sim.Fit(t.Context(), tu.Pods("web", 20, options...))
			tu.Must(t, err)
			if placed := len(fit.Pods) - len(fit.Unplaced()); all[0].Replicas != test.want || placed != test.want {
				t.Errorf("Capacity counts %d and Fit places %d, want %d", all[0].Replicas, placed, test.want)
			}
		})
	}
}
