package main

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	tu "github.com/kube-whatif/whatif/testutils"
)

// A workload is pending pods, by app, and their claims.
type workload struct {
	apps   [][]*v1.Pod
	claims []*resourcev1.ResourceClaim
}

func (w workload) pods() []*v1.Pod { return slices.Concat(w.apps...) }

func join(a, b workload) workload {
	return workload{slices.Concat(a.apps, b.apps), slices.Concat(a.claims, b.claims)}
}

// A kind is what sets an app's pods apart.
type kind func(app string) tu.PodOption

func plain(string) tu.PodOption          { return func(*v1.Pod) {} }
func huge(string) tu.PodOption           { return tu.Requests("cpu=28,memory=8Gi") }
func spread(app string) tu.PodOption     { return tu.Spread(v1.LabelTopologyZone, 1, "app="+app) }
func hostSpread(app string) tu.PodOption { return tu.Spread(v1.LabelHostname, 1, "app="+app) }
func antiAffine(app string) tu.PodOption { return tu.AntiAffinity(v1.LabelHostname, "app="+app) }

func replicas(app string, count, milliCPU int, k kind) []*v1.Pod {
	requests := tu.Requests(fmt.Sprintf("cpu=%dm,memory=512Mi", milliCPU))
	return tu.Pods(app, count, requests, k(app), tu.OwnedBy(tu.ReplicaSet(app, 1)))
}

func oneApp(count int, k kind) workload {
	return workload{apps: [][]*v1.Pod{replicas("big", count, 500, k)}}
}

const replicasPerApp = 20

// apps have sizes of their own, and the kinds in turn.
func apps(count int, kinds ...kind) (w workload) {
	for i := range count {
		w.apps = append(w.apps, replicas(fmt.Sprint("new-", i), replicasPerApp, 100+5*i, kinds[i%len(kinds)]))
	}
	return w
}

// twentySizes is 5,000 plain pods. Each size outnumbers the gaps that larger
// ones leave, so the nodes that they need do not depend on the search order.
func twentySizes() (w workload) {
	for i := range 20 {
		w.apps = append(w.apps, replicas(fmt.Sprint("size-", i), 250, 200+110*i, plain))
	}
	return w
}

func gpuPods(count int, gpus int64) workload {
	w := workload{apps: [][]*v1.Pod{replicas("train", count, 500, plain)}}
	for _, pod := range w.apps[0] {
		tu.Claims(pod.Name)(pod)
		w.claims = append(w.claims, tu.DeviceClaim(pod.Name, tu.GPUClass, gpus))
	}
	return w
}

// checkPlaced fails unless each pod has a node, and the nodes obey the pods'
// constraints and have the GPUs.
func (w workload) checkPlaced(c *cluster, nodeOf map[*v1.Pod]*v1.Node) (string, error) {
	for _, app := range w.apps {
		perNode, perZone := map[string]int{}, map[string]int{"zone-0": 0, "zone-1": 0, "zone-2": 0}
		for _, pod := range app {
			node := nodeOf[pod]
			if node == nil {
				return "", fmt.Errorf("pod %s has no node", pod.Name)
			}
			perNode[node.Name]++
			perZone[node.Labels[v1.LabelTopologyZone]]++
		}
		most, zones := slices.Max(slices.Collect(maps.Values(perNode))), slices.Sorted(maps.Values(perZone))
		switch pod := app[0]; {
		case pod.Spec.Affinity != nil && most > 1,
			len(pod.Spec.ResourceClaims) > 0 && most > c.GPUsPerNode-c.UsedGPUsPerNode:
			return "", fmt.Errorf("%d pods like %s share a node", most, pod.Name)
		case len(pod.Spec.TopologySpreadConstraints) > 0 && zones[len(zones)-1]-zones[0] > 1:
			return "", fmt.Errorf("pods like %s are spread %v", pod.Name, zones)
		}
	}
	return fmt.Sprintf("%d pods placed", len(nodeOf)), nil
}
