package e2e

import (
	"context"
	"errors"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
	"github.com/kube-whatif/whatif/workload"
)

func TestScaleUp(t *testing.T) {
	t.Parallel()
	c := start(t, controlplane.Options{})

	c.run("from two groups, with a daemon on each node", func(c *cluster) {
		c.fit(tu.Node("a"), tu.DeviceClass("gpu"), gpuTemplate(), daemonSet("agent", tu.Requests("cpu=1"), tu.Tolerates("gpu")))
		plain := tu.NodeGroup(tu.Node("plain", tu.Allocatable("cpu=8")))
		gpu := tu.NodeGroup(tu.Node("gpu", tu.Taint("gpu", v1.TaintEffectNoSchedule)), tu.Devices("gpu", 2))
		c.scalesUp(4, []*nodegroup.NodeGroup{plain, gpu},
			tu.ReplicaSet("web", 7, tu.Requests("cpu=2")), tu.ReplicaSet("train", 4, ownGPU, tu.Tolerates("gpu")))
	})

	c.run("pending pods, from inferred groups", func(c *cluster) {
		pool := tu.NodeLabels("pool=main")
		c.want(c.fit(
			tu.Node("a", pool, tu.Zone("east")), tu.Node("b", pool, tu.Zone("west")),
			tu.ReplicaSet("web", 8, tu.Requests("cpu=2"), tu.Spread(v1.LabelTopologyZone, 1, "app=web")),
		), 4, 4)
		groups, err := nodegroup.Infer(c.read().Snapshot().Objects(), "pool")
		tu.Must(c.t, err)
		c.scalesUp(2, groups)
	})

	c.run("capacity", func(c *cluster) {
		web := func(replicas int) runtime.Object {
			return tu.ReplicaSet("web", int32(replicas), tu.Requests("cpu=700m,memory=3Gi"))
		}
		c.fit(tu.Node("a"), tu.Node("b", tu.Allocatable("cpu=2")), web(0))
		room, err := c.read().Capacity(c.t.Context(), []runtime.Object{web(0)}, simulator.CapacityOptions{})
		tu.Must(c.t, err)
		c.want(c.fit(web(room[0].Replicas+1)), room[0].Replicas, 1)
	})
}

// scalesUp plans nodes for workloads and pending pods. The real cluster must leave
// a pod without a node until the last of them joins, and then be as planned.
func (c *cluster) scalesUp(nodes int, groups []*nodegroup.NodeGroup, workloads ...runtime.Object) {
	c.t.Helper()
	sim := c.read()
	snap := sim.Snapshot()
	applied, err := workload.Apply(c.t.Context(), snap, workloads...)
	tu.Must(c.t, err)
	plan, err := sim.ScaleUp(c.t.Context(), append(snap.Pending(), applied.Pods...), groups, simulator.ScaleUpOptions{})
	tu.Must(c.t, err)
	if len(plan.NewNodes) != nodes || len(plan.Unplaced()) > 0 {
		c.t.Fatalf("the plan adds %d nodes and leaves %d pods, want %d and none", len(plan.NewNodes), len(plan.Unplaced()), nodes)
	}
	tu.Must(c.t, snap.Apply(plan.Changes))

	join := func(added ...simulator.NewNode) {
		var objects []runtime.Object
		for _, n := range added {
			group := groups[slices.IndexFunc(groups, func(g *nodegroup.NodeGroup) bool { return g.Name == n.Group })]
			node, belongings := group.Stamp(n.Node.Name)
			objects = append(append(objects, belongings...), node)
		}
		c.apply(objects...)
	}
	join(plan.NewNodes[:nodes-1]...)
	c.apply(workloads...)
	c.eventually(func(context.Context) error {
		if !slices.ContainsFunc(c.pods(), unschedulable) {
			return errors.New("no pod needs the plan's last node")
		}
		return nil
	})
	join(plan.NewNodes[nodes-1])
	c.reaches(predicted(snap, nil))
}

func unschedulable(pod *v1.Pod) bool {
	_, scheduled := podutil.GetPodCondition(&pod.Status, v1.PodScheduled)
	return scheduled != nil && scheduled.Reason == v1.PodReasonUnschedulable
}
