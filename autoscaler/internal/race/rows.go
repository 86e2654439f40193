package main

import (
	"fmt"
	"slices"

	tu "github.com/kube-whatif/whatif/testutils"
)

// clusters are the kinds of cluster that rows run on.
type clusters struct{ usual, unconstrained, gpu, slack tu.Cluster }

func clustersOf(nodes, gpuNodes int) clusters {
	return clusters{
		usual:         tu.Cluster{Nodes: nodes, PodsPerNode: 30},
		unconstrained: tu.Cluster{Nodes: nodes, PodsPerNode: 30, Unconstrained: true},
		gpu:           tu.Cluster{Nodes: gpuNodes, PodsPerNode: 8, Unconstrained: true, GPUsPerNode: 10, UsedGPUsPerNode: 8},
		slack:         tu.Cluster{Nodes: nodes, PodsPerNode: 30, Use: 0.4},
	}
}

func allRows() []row {
	large, small := clustersOf(5000, 1000), autoscalerRows(clustersOf(100, 100))
	for i := range small {
		small[i].target = min(small[i].target, 1)
	}
	rows := slices.Concat(engineRows(large), autoscalerRows(large), plannerRows(large), small, matrixRows())
	for i, r := range rows {
		rows[i].name = fmt.Sprintf("%s/%d", r.name, r.cluster.Nodes)
	}
	return rows
}

// engineRows race our own API against the peer's snapshot.
func engineRows(on clusters) []row {
	versus := func(name string, target float64, cluster tu.Cluster, job engineJob) row {
		return row{"engine/" + name, target, cluster, job.on(newOurEngine), job.onPeers()}
	}
	return []row{
		versus("place-gpu", 10, on.gpu, place(gpuPods(on.gpu.Nodes/5, 1))),
		versus("place-constrained", 50, on.usual, place(apps(25, spread, antiAffine))),
		versus("place-plain", 20, on.usual, place(apps(50, plain))),
		versus("fork-add-place-revert", 5, on.usual, tryNewNodes),
		versus("load", 2, on.usual, loadAndAsk),
		versus("sync", 10, on.usual, resync),
	}
}

// The estimator's two modes.
const exact, fastPath = false, true

// autoscalerRows race the peer's own code on our snapshot and on its own.
func autoscalerRows(on clusters) []row {
	versus := func(name string, target float64, cluster tu.Cluster, job autoscalerJob) row {
		return row{"ca/" + name, target, cluster, job.on(newAdapter), job.onPeers()}
	}
	return []row{
		versus("estimate-anti-affine", 50, on.usual, estimate(oneApp(500, antiAffine), exact)),
		versus("estimate-host-spread", 40, on.usual, estimate(oneApp(500, hostSpread), exact)),
		versus("estimate-plain", 15, on.usual, estimate(twentySizes(), exact)),
		versus("fastpath-anti-affine", 0, on.usual, estimate(oneApp(500, antiAffine), fastPath)),
		versus("fastpath-plain", 0, on.usual, estimate(twentySizes(), fastPath)),
		versus("try-schedule", 50, on.usual, trySchedule(apps(40, plain, spread, antiAffine))),
		versus("remove-nodes", 30, on.usual, removeNodes),
		versus("set-state-cold", 2, on.usual, setStateCold),
		versus("set-state-changed", 10, on.usual, setStateChanged),
		versus("loop", 2, on.usual, loop(join(apps(10, plain, spread, antiAffine), oneApp(100, huge)))),
		versus("estimate-unconstrained", 3, on.unconstrained, estimate(twentySizes(), exact)),
		versus("estimate-gpu", 10, on.gpu, estimate(gpuPods(800, 1), exact)),
		versus("loop-gpu", 2, on.gpu, loop(join(apps(10, plain), gpuPods(100, 4)))),
	}
}

// plannerRows race our planners against the peer's: its estimator on our
// snapshot, and its removal simulator on its own.
func plannerRows(on clusters) []row {
	w := twentySizes().onNewNodes()
	return []row{
		{"plan/scale-up-packed", 2, on.usual, packedScaleUp(w).on(newOurEngine), []trial{estimate(w, exact).on(newAdapter)}},
		{"plan/consolidate", 30, on.slack, engineJob(consolidate).on(newOurEngine), autoscalerJob(removeSample).onPeers()},
	}
}
