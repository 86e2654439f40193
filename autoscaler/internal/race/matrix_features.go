package main

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

// A question is timed whole on a fresh simulator. It returns its answer, and
// whether that is as it must be.
type question func(context.Context, *cluster, *simulator.Simulator) (answer string, right bool, err error)

func (ask question) trial(ctx context.Context, c *cluster, m *measurement) (answer string, err error) {
	sim, err := simulatorOf(c.objects)
	if err != nil {
		return "", err
	}
	right := false
	err = m.time(ctx, func() (err error) {
		answer, right, err = ask(ctx, c, sim)
		return err
	})
	if err == nil && !right {
		err = fmt.Errorf("wrong answer: %s", answer)
	}
	return answer, errors.Join(err, sim.Close())
}

func featureRows(cluster tu.Cluster) []row {
	versus := func(name string, job engineJob) row {
		return row{"matrix/" + name, 1, cluster, job.on(newOurEngine), job.onPeers()}
	}
	alone := func(name string, ask question) row { return row{"matrix/" + name, 0, cluster, ask.trial, nil} }
	return []row{
		versus("load", loadAndAsk),
		versus("sync", resync),
		versus("deep-forks", deepForks),
		{"matrix/check", 1, cluster, question(checkAll).trial, []trial{autoscalerJob(peerChecksAll).on(peerOf(1))}},
		alone("clone", cloneOnce),
		alone("explain", explainOne),
		alone("scale-up", scaleUpScored),
		alone("drain", drainSome),
		alone("consolidate", consolidateAll),
		alone("capacity", countHeadroom),
		{"matrix/gangs", 0, cluster, withGangs, nil},
	}
}

// deepForks adds a node and places a pod in each of 1,000 nested forks.
func deepForks(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
	if err := e.loader(c.objects)(ctx); err != nil {
		return "", err
	}
	pods := apps(50, plain).pods()
	nodes := make([]*v1.Node, len(pods))
	for i := range nodes {
		nodes[i] = newNode(fmt.Sprint("new-", i))
	}
	var descend func(depth int) error
	descend = func(depth int) error {
		if depth == len(pods) {
			return nil
		}
		return e.withNode(nodes[depth], func() error {
			if _, err := e.place(ctx, pods[depth]); err != nil {
				return err
			}
			return descend(depth + 1)
		})
	}
	if err := m.time(ctx, func() error { return descend(0) }); err != nil {
		return "", err
	}
	return c.checkPods(e.pods(), 0)
}

// eachCheck asks about 2,000 pods and nodes, and counts the fits.
func eachCheck(c *cluster, check func(*v1.Pod, string) (bool, error)) (string, bool, error) {
	const checks = 2000
	pod, fits := member(0, tu.Requests("cpu=16")), 0
	for i := range checks {
		if ok, err := check(pod, nodeName(i%c.Nodes)); err != nil {
			return "", false, err
		} else if ok {
			fits++
		}
	}
	return fmt.Sprintf("%d of %d checks pass", fits, checks), 0 < fits && fits < checks, nil
}

func checkAll(ctx context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
	return eachCheck(c, func(pod *v1.Pod, node string) (bool, error) {
		placement, err := sim.Check(ctx, pod, node)
		return placement.Fits(), err
	})
}

func peerChecksAll(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (answer string, err error) {
	if err := snap.loader(c.objects)(ctx); err != nil {
		return "", err
	}
	err = m.time(ctx, func() (err error) {
		answer, _, err = eachCheck(c, func(pod *v1.Pod, node string) (bool, error) { return snap.CheckPredicates(pod, node) == nil, nil })
		return err
	})
	return answer, err
}

func cloneOnce(_ context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
	last := sim.Snapshot().Clone().Node(nodeName(c.Nodes - 1))
	return fmt.Sprint(len(last.Pods), " pods on the last node"), len(last.Pods) > 0, nil
}

func explainOne(ctx context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
	explanation, err := sim.Explain(ctx, member(0, tu.Requests("cpu=16"), spread("db")))
	if err != nil {
		return "", false, err
	}
	return fmt.Sprint(len(explanation.Nodes), " verdicts"), len(explanation.Nodes) == c.Nodes, nil
}

func scaleUpScored(ctx context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
	var groups []*nodegroup.NodeGroup
	for _, zone := range []string{"zone-0", "zone-1", "zone-2"} {
		groups = append(groups, tu.NodeGroup(tu.Node(zone, tu.Allocatable("cpu=64,memory=256Gi"), tu.Zone(zone))))
	}
	pods := join(apps(c.Nodes/50, plain, spread, antiAffine), oneApp(c.Nodes/10, huge)).pods()
	plan, err := sim.ScaleUp(ctx, pods, groups, simulator.ScaleUpOptions{})
	if err != nil {
		return "", false, err
	}
	return fmt.Sprintf("%d nodes for %d pods", len(plan.NewNodes), len(pods)), len(plan.NewNodes) > 0 && len(plan.Unplaced()) == 0, nil
}

func drainSome(ctx context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
	var nodes []string
	for i := range min(c.Nodes/10, 50) {
		nodes = append(nodes, nodeName(i))
	}
	plan, err := sim.Drain(ctx, nodes, simulator.DrainOptions{})
	if err != nil {
		return "", false, err
	}
	return fmt.Sprintf("%d pods leave %d nodes", len(plan.Pods), len(nodes)), len(plan.Pods) > 0 && plan.Drainable(), nil
}

func consolidateAll(ctx context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
	plan, err := sim.Consolidate(ctx, simulator.ConsolidateOptions{})
	if err != nil {
		return "", false, err
	}
	// The pods request half of the cluster.
	return fmt.Sprint(len(plan.Removable), " nodes can go"), c.Nodes/4 < len(plan.Removable) && len(plan.Removable) < c.Nodes*6/10, nil
}

func countHeadroom(ctx context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
	all, err := sim.Capacity(ctx, []runtime.Object{
		tu.ReplicaSet("web", 1, tu.Requests("cpu=2,memory=1Gi")),
		tu.ReplicaSet("db", 1, antiAffine("db")),
	}, simulator.CapacityOptions{})
	if err != nil {
		return "", false, err
	}
	return fmt.Sprint(all[0].Replicas, " and ", all[1].Replicas, " more fit"), all[0].Replicas > c.Nodes && all[1].Replicas == c.Nodes, nil
}

// withGangs places gangs of 20. The last member of every other one fits nowhere.
func withGangs(ctx context.Context, c *cluster, m *measurement) (answer string, err error) {
	gate := func(on bool) error {
		return utilfeature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{string(features.GenericWorkload): on})
	}
	if err := gate(true); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, gate(false)) }()
	return question(func(ctx context.Context, c *cluster, sim *simulator.Simulator) (string, bool, error) {
		var pods []*v1.Pod
		for i := range 2 * max(c.Nodes/100, 1) {
			gang := tu.Gang(fmt.Sprint("gang-", i), 20)
			if err := sim.Snapshot().Add(gang); err != nil {
				return "", false, err
			}
			if pods = append(pods, tu.Pods(gang.Name, 20, tu.Requests("cpu=1"), tu.MemberOf(gang.Name))...); i%2 == 1 {
				tu.Requests("cpu=33")(pods[len(pods)-1])
			}
		}
		result, err := sim.Fit(ctx, pods)
		if err != nil {
			return "", false, err
		}
		return fmt.Sprintf("%d of %d pods wait", len(result.Unplaced()), len(pods)), 2*len(result.Unplaced()) == len(pods), nil
	}).trial(ctx, c, m)
}
