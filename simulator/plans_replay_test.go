package simulator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
	"github.com/kube-whatif/whatif/workload"
)

// eachSeed runs a property on seeded problems.
func eachSeed(t *testing.T, seeds uint64, property func(*testing.T, *rand.Rand)) {
	t.Helper()
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(seed, 2))) })
	}
}

func randomApp(r *rand.Rand, app string) []tu.PodOption {
	self := "app=" + app
	constraints := []tu.PodOption{
		tu.Spread(v1.LabelTopologyZone, 1, self), tu.Spread(v1.LabelHostname, 2, self),
		tu.AntiAffinity(v1.LabelHostname, self), tu.Affinity(v1.LabelTopologyZone, "app=app-0"),
		tu.HostPort(80), tu.NodeSelector(v1.LabelTopologyZone + "=0"),
	}
	options := []tu.PodOption{tu.Requests(fmt.Sprintf("cpu=%dm", 250*(1+r.IntN(8))))}
	if i := r.IntN(len(constraints) + 3); i < len(constraints) {
		options = append(options, constraints[i])
	}
	return options
}

// randomCluster has apps that the scheduler has placed, with some left pending.
func randomCluster(t *testing.T, r *rand.Rand, nodes int) *simulator.Simulator {
	t.Helper()
	sim := tu.Simulator(t)
	for i := range nodes {
		tu.Must(t, sim.Snapshot().Add(cpuNode(fmt.Sprint("node-", i), 4<<r.IntN(2), tu.Zone(fmt.Sprint(i%3)))))
	}
	for i := range nodes / 2 {
		app := fmt.Sprint("app-", i)
		options := randomApp(r, app)
		set := tu.ReplicaSet(app, 0, options...)
		tu.Must(t, sim.Snapshot().Add(set))
		_, err := sim.Fit(t.Context(), tu.Pods(app, 1+r.IntN(6), append(options, tu.OwnedBy(set))...))
		tu.Must(t, err)
	}
	return sim
}

// mustReplay puts each pod on its node through the plain path, in any order that
// works.
func mustReplay(t *testing.T, snap *snapshot.Snapshot, placements []simulator.Placement) {
	t.Helper()
	plain := tu.SimulatorOf(t, snap, framework.Plain())
	left := slices.DeleteFunc(slices.Clone(placements), func(p simulator.Placement) bool { return !p.Fits() })
	for before := len(left) + 1; len(left) < before; {
		before = len(left)
		left = slices.DeleteFunc(left, func(p simulator.Placement) bool {
			got, err := plain.Schedule(t.Context(), p.Pod, simulator.WithoutPreemption(), simulator.OnNodes(func(n *v1.Node) bool { return n.Name == p.Node }))
			tu.Must(t, err)
			return got.Fits()
		})
	}
	for _, p := range left {
		tu.WantFits(t, plain, p.Pod, p.Node)
	}
}

func randomScaleUp(r *rand.Rand) (pods []*v1.Pod, groups []*nodegroup.NodeGroup) {
	for i := range 1 + r.IntN(4) {
		app := fmt.Sprint("new-", i)
		pods = append(pods, tu.Pods(app, 1+r.IntN(30), randomApp(r, app)...)...)
	}
	for i := range 1 + r.IntN(3) {
		groups = append(groups, priced(float64(1+r.IntN(4)), cpuNode(fmt.Sprint("group-", i), 2<<r.IntN(3), tu.Zone(fmt.Sprint(i)))))
		if r.IntN(4) == 0 {
			limited(r.IntN(5), groups[i])
		}
	}
	return pods, groups
}

func TestScaleUpPlansReplay(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		sim := randomCluster(t, r, r.IntN(7))
		pods, groups := randomScaleUp(r)
		packed := r.IntN(2) == 0
		plan, err := sim.ScaleUp(t.Context(), pods, groups, simulator.ScaleUpOptions{Packed: packed})
		tu.Must(t, err)

		grown := sim.Snapshot().Clone()
		for _, node := range plan.NewNodes {
			tu.Must(t, grown.Add(node.Node))
			if !slices.ContainsFunc(plan.Pods, func(p simulator.Placement) bool { return p.Node == node.Node.Name }) {
				t.Errorf("node %s has no pod", node.Node.Name)
			}
		}
		for i, n := 0, countByGroup(plan); i < len(groups); i++ {
			if limit := groups[i].Spec.MaxNewNodes; limit != nil && n[groups[i].Name] > *limit {
				t.Errorf("group %s has %d new nodes, over its limit of %d", groups[i].Name, n[groups[i].Name], *limit)
			}
		}
		if packed {
			mustReplay(t, grown, plan.Pods)
			return
		}
		result, err := tu.SimulatorOf(t, grown, framework.Plain()).Fit(t.Context(), pods, simulator.WithoutPreemption())
		tu.Must(t, err)
		for i, got := range result.Pods {
			if got.Node != plan.Pods[i].Node {
				t.Fatalf("the scheduler puts %s on %q, the plan on %q", got.Pod.Name, got.Node, plan.Pods[i].Node)
			}
		}
	})
}

// mustReplayMoves cordons nodes, evicts the pods and replays their replacements.
func mustReplayMoves(t *testing.T, snap *snapshot.Snapshot, nodes []string, moves []simulator.Move) {
	t.Helper()
	snap = snap.Clone()
	for _, name := range nodes {
		node := snap.Node(name).Node().DeepCopy()
		node.Spec.Unschedulable = true
		tu.Must(t, snap.Update(node))
	}
	var placements []simulator.Placement
	factory := workload.NewFactory(snap)
	for _, move := range moves {
		made, err := factory.Replace(move.Pod)
		tu.Must(t, err)
		tu.Must(t, snap.Remove(move.Pod))
		placements = append(placements, simulator.Placement{Pod: made.Pod, Node: move.Node})
	}
	for _, name := range nodes {
		if left := snap.PodsOn(name); len(left) > 0 {
			t.Errorf("the plan leaves %s on %s", left[0].Name, name)
		}
	}
	mustReplay(t, snap, placements)
}

func TestDrainsAndConsolidationsReplay(t *testing.T) {
	removed, drained := 0, 0
	eachSeed(t, 40, func(t *testing.T, r *rand.Rand) {
		sim := randomCluster(t, r, 4+r.IntN(12))
		nodes := []string{"node-0", "node-1"}[:1+r.IntN(2)]
		drain, err := sim.Drain(t.Context(), nodes, simulator.DrainOptions{})
		tu.Must(t, err)
		mustReplayMoves(t, sim.Snapshot(), nodes, drain.Pods)
		drained += len(drain.Pods) - len(drain.Blocked())

		plan, err := sim.Consolidate(t.Context(), simulator.ConsolidateOptions{})
		tu.Must(t, err)
		if slices.ContainsFunc(plan.Pods, func(m simulator.Move) bool { return m.Node == "" }) ||
			len(plan.Removable)+len(plan.Kept) != len(sim.Snapshot().Nodes()) {
			t.Fatalf("the plan does not account for every pod and node: %+v", plan)
		}
		mustReplayMoves(t, sim.Snapshot(), plan.Removable, plan.Pods)
		removed += len(plan.Removable)

		pods := len(snapshot.List[*v1.Pod](sim.Snapshot()))
		tu.Must(t, sim.Snapshot().Apply(plan.Changes))
		if after := snapshot.List[*v1.Pod](sim.Snapshot()); len(after) != pods || len(sim.Snapshot().Problems()) > 0 {
			t.Errorf("Apply left %d of %d pods, with problems %v", len(after), pods, sim.Snapshot().Problems())
		}
	})
	if removed < 40 || drained < 40 {
		t.Errorf("the problems are too hard to show much: %d nodes removed, %d pods drained", removed, drained)
	}
}
