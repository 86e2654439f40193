package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

// onNewNodes keeps the pods off the cluster's nodes. ScaleUp would use the room
// there, and the estimator never looks at it.
func (w workload) onNewNodes() workload {
	for _, pod := range w.pods() {
		tu.NodeSelector(newPool)(pod)
	}
	return w
}

// packedScaleUp plans for the node and DaemonSet pod of cluster.template.
func packedScaleUp(w workload) engineJob {
	return func(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
		template := c.template()
		agent := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "agent", UID: "agent"}}
		agent.Spec.Template.Spec = template.Pods()[0].Spec
		agent.Spec.Template.Spec.NodeName = ""
		if err := e.loader(append(c.with(w), agent))(ctx); err != nil {
			return "", err
		}
		pods, groups := w.pods(), []*nodegroup.NodeGroup{tu.NodeGroup(template.Node())}
		var plan *simulator.ScaleUpPlan
		err := m.time(ctx, func() (err error) {
			plan, err = e.(ourEngine).sim.ScaleUp(ctx, pods, groups, simulator.ScaleUpOptions{Packed: true})
			return err
		})
		if err != nil {
			return "", err
		}
		return w.checkPlan(len(plan.NewNodes), len(pods)-len(plan.Unplaced()))
	}
}

const noPodLost = "time for each node; no pod lost"

// consolidate goes through the whole cluster, and reports its time for each node.
func consolidate(ctx context.Context, c *cluster, e engine, m *measurement) (string, error) {
	if err := e.loader(c.objects)(ctx); err != nil {
		return "", err
	}
	sim := e.(ourEngine).sim
	var plan *simulator.Consolidation
	err := m.time(ctx, func() (err error) {
		plan, err = sim.Consolidate(ctx, simulator.ConsolidateOptions{})
		return err
	})
	if err != nil {
		return "", err
	}
	m.divide(c.Nodes)
	m.note = fmt.Sprintf("ours removes %d nodes of %d", len(plan.Removable), c.Nodes)
	if err := sim.Snapshot().Apply(plan.Changes); err != nil {
		return "", err
	}
	left := sim.Snapshot().Nodes()
	if len(left) != c.Nodes-len(plan.Removable) || float64(len(left)) > (c.Use+0.2)*float64(c.Nodes) {
		return "", fmt.Errorf("%s, and leaves %d", m.note, len(left))
	}
	if slices.ContainsFunc(left, overfull) {
		return "", errors.New("the plan overfills a node")
	}
	_, err = c.checkPods(e.pods(), 0)
	return noPodLost, err
}

func overfull(node *framework.NodeInfo) bool {
	used, has := node.Requested, node.Allocatable
	return used.MilliCPU > has.MilliCPU || used.Memory > has.Memory || len(node.Pods) > has.AllowedPodNumber
}

// removeSample reports the peer's time for each node, from the first few.
func removeSample(ctx context.Context, c *cluster, snap snapshotEngine, m *measurement) (string, error) {
	_, err := removeNodes(ctx, c, snap, m)
	m.divide(len(c.firstNodes()))
	return noPodLost, err
}
