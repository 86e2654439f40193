package simulator_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

// A packing is a problem in plain numbers, so that its optimum owes nothing to
// the planner.
type packing struct {
	pods   []size
	apart  int // a bit for each pod that may not share a node with another such
	groups []size
	costs  []float64
}

type size struct{ cpu, memory int }

func (s size) String() string { return fmt.Sprintf("cpu=%d,memory=%dGi", s.cpu, s.memory) }

func randomPacking(r *rand.Rand) (p packing) {
	for range 1 + r.IntN(3) {
		node := size{8 << r.IntN(3), 16 << r.IntN(3)}
		p.groups = append(p.groups, node)
		p.costs = append(p.costs, math.Round(float64(4*node.cpu+node.memory)*(0.7+0.6*r.Float64())))
	}
	for i := range 4 + r.IntN(9) {
		p.pods = append(p.pods, size{1 + r.IntN(8), 1 + r.IntN(16)})
		if r.IntN(6) == 0 {
			p.apart |= 1 << i
		}
	}
	return p
}

// optimum tries every partition of the pods into nodes.
func (p packing) optimum() float64 {
	alone := make([]float64, 1<<len(p.pods))
	best := make([]float64, len(alone))
	for set := 1; set < len(alone); set++ {
		var sum size
		for i, pod := range p.pods {
			if set&(1<<i) != 0 {
				sum = size{sum.cpu + pod.cpu, sum.memory + pod.memory}
			}
		}
		alone[set] = math.Inf(1)
		for g, node := range p.groups {
			if apart := set & p.apart; apart&(apart-1) == 0 && sum.cpu <= node.cpu && sum.memory <= node.memory {
				alone[set] = min(alone[set], p.costs[g])
			}
		}
		best[set] = math.Inf(1)
		for part := set; part > 0; part = (part - 1) & set {
			best[set] = min(best[set], alone[part]+best[set&^part])
		}
	}
	return best[len(best)-1]
}

func (p packing) objects() (pods []*v1.Pod, groups []*nodegroup.NodeGroup) {
	for i, s := range p.pods {
		options := []tu.PodOption{tu.Requests(s.String())}
		if p.apart&(1<<i) != 0 {
			options = append(options, tu.Labels("apart=yes"), tu.AntiAffinity(v1.LabelHostname, "apart=yes"))
		}
		pods = append(pods, tu.Pod(fmt.Sprint("pod-", i), options...))
	}
	for g, s := range p.groups {
		groups = append(groups, priced(p.costs[g], tu.Node(fmt.Sprint("group-", g), tu.Allocatable(s.String()))))
	}
	return pods, groups
}

func TestPackedPlansAreNearlyAlwaysOptimal(t *testing.T) {
	const problems = 300
	sim, optimal := tu.Simulator(t), 0
	cost := func(pods []*v1.Pod, groups []*nodegroup.NodeGroup) float64 {
		plan, err := sim.ScaleUp(t.Context(), pods, groups, simulator.ScaleUpOptions{Packed: true})
		tu.Must(t, err)
		if len(plan.Unplaced()) > 0 {
			t.Fatalf("unplaced: %v", plan.Unplaced()[0].Rejection)
		}
		return *plan.Cost
	}
	for seed := range uint64(problems) {
		problem := randomPacking(rand.New(rand.NewPCG(seed, 1)))
		pods, groups := problem.objects()
		got, want := cost(pods, groups), problem.optimum()
		switch {
		case got == want:
			optimal++
		case got < want:
			t.Errorf("seed %d: cost %v is below the optimum %v", seed, got, want)
		default:
			for g := range groups {
				if alone := cost(pods, groups[g:g+1]); alone < got {
					t.Errorf("seed %d: cost %v, but group %d alone costs %v", seed, got, g, alone)
				}
			}
		}
	}
	t.Logf("%d of %d plans are optimal", optimal, problems)
	if optimal < problems*95/100 {
		t.Errorf("only %d of %d plans are optimal", optimal, problems)
	}
}

// These problems are too large for the search, so packing and trimming decide.
func TestPlansOfHundredsOfPodsHaveNoSpareNodeAndBeatEachGroupAlone(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		var pods []*v1.Pod
		for i := range 3 {
			pods = append(pods, tu.Pods(fmt.Sprint("app-", i), 30+r.IntN(40), tu.Requests(size{1 + r.IntN(6), 1 << r.IntN(4)}.String()))...)
		}
		var groups []*nodegroup.NodeGroup
		for i := range 3 {
			node := size{8 << i, 16 << (i + r.IntN(3))}
			cost := math.Round(float64(8*node.cpu+node.memory) * (0.8 + 0.4*r.Float64()))
			groups = append(groups, priced(cost, tu.Node(fmt.Sprint("group-", i), tu.Allocatable(node.String()))))
		}
		plan := func(groups ...*nodegroup.NodeGroup) *simulator.ScaleUpPlan {
			plan, err := tu.Simulator(t).ScaleUp(t.Context(), pods, groups, simulator.ScaleUpOptions{})
			tu.Must(t, err)
			return plan
		}
		best := plan(groups...)
		for _, group := range groups {
			if alone := plan(group); *alone.Cost < *best.Cost {
				t.Errorf("the plan costs %v, but %s alone %v", *best.Cost, group.Name, *alone.Cost)
			}
		}
		for _, node := range best.NewNodes {
			if !slices.ContainsFunc(best.Pods, func(p simulator.Placement) bool { return p.Node == node.Node.Name }) {
				t.Errorf("node %s has no pod", node.Node.Name)
			}
		}
	})
}
