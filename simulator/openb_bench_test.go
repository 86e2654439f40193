package simulator_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
	"github.com/kube-whatif/whatif/workload"
)

// These run Alibaba's openb trace, which is not part of this repository. See
// docs/performance.md for the files that WHATIF_OPENB must hold.

func openbFile(b *testing.B, name string) []string {
	b.Helper()
	folder := os.Getenv("WHATIF_OPENB")
	if folder == "" {
		b.Skip("WHATIF_OPENB is not set")
	}
	return []string{filepath.Join(folder, name)}
}

func openbPods(b *testing.B, snap *snapshot.Snapshot) []*v1.Pod {
	b.Helper()
	set, err := manifest.ReadWorkloads(b.Context(), openbFile(b, "workload.json"))
	tu.Must(b, err)
	applied, err := workload.Apply(b.Context(), snap, set.Objects...)
	tu.Must(b, err)
	return applied.Pods
}

func BenchmarkOpenbFit(b *testing.B) {
	const scheduler = 7168 // kube-scheduler placed 7,161 and 7,174 in two runs
	cluster, err := manifest.ReadCluster(b.Context(), openbFile(b, "cluster.json"))
	tu.Must(b, err)
	snap := tu.Snapshot(b, cluster.Objects...)
	pods := openbPods(b, snap)
	for b.Loop() {
		result, err := tu.SimulatorOf(b, snap.Clone()).Fit(b.Context(), pods)
		tu.Must(b, err)
		placed := float64(len(pods) - len(result.Unplaced()))
		if b.ReportMetric(placed, "placed"); math.Abs(placed-scheduler) > scheduler/100 {
			b.Fatalf("placed %v pods, more than 1%% from kube-scheduler's %d", placed, scheduler)
		}
	}
}

func BenchmarkOpenbScaleUp(b *testing.B) {
	groups, err := manifest.ReadGroups(b.Context(), openbFile(b, "groups.json"))
	tu.Must(b, err)
	snap := tu.Snapshot(b)
	pods := openbPods(b, snap)
	for _, packed := range []bool{true, false} {
		b.Run(fmt.Sprint("packed=", packed), func(b *testing.B) {
			for b.Loop() {
				plan, err := tu.SimulatorOf(b, snap).ScaleUp(b.Context(), pods, groups, simulator.ScaleUpOptions{Packed: packed})
				tu.Must(b, err)
				if left := plan.Unplaced(); len(left) > 0 {
					b.Fatalf("%d pods are unplaced: %s", len(left), left[0].Rejection.Message)
				}
				b.ReportMetric(float64(len(plan.NewNodes)), "nodes")
				b.ReportMetric(*plan.Cost, "cost")
				b.ReportMetric(ownPrices(pods), "pods'-prices")
			}
		})
	}
}

// ownPrices sums the pods' requests at the rates that price the trace's groups.
func ownPrices(pods []*v1.Pod) (sum float64) {
	for _, pod := range pods {
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
		gpus := requests["nvidia.com/gpu"]
		sum += 0.03*requests.Cpu().AsApproximateFloat64() + 0.004*requests.Memory().AsApproximateFloat64()/(1<<30) + gpus.AsApproximateFloat64()
	}
	return sum
}
