package render

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/amount"
	"github.com/kube-whatif/whatif/internal/report"
)

const (
	// tilesShown is how many of a group's nodes show at first.
	tilesShown = 24
	// In a cluster of more than openUpTo nodes, groups start closed.
	openUpTo = 200
	// workloadsNamed is how many of the workloads that come or go a tile names.
	workloadsNamed = 8
)

// states are what can become of a node, the most notable first.
var states = []string{"blocked", "new", "removed", "changed", "unchanged"}

type cluster struct {
	total
	Zones []zone
	Open  bool
}

type zone struct {
	Name   string
	Groups []group
}

type group struct {
	total
	Name  string
	Tiles folded[tile]
}

// total sums some nodes.
type total struct {
	Before, After int // nodes
	Marks         []mark
	Bars          []bar
}

// mark is how many nodes are in a state.
type mark struct {
	State string
	Nodes int
}

type tile struct {
	report.NodeUse
	State        string
	Bars         []bar
	Gains, Loses string
}

// A bar is one resource's use before and after.
type bar struct {
	Resource      v1.ResourceName
	before, after share
}

// A share is an amount out of a whole, which is zero where there is no node.
type share struct{ used, of int64 }

func (s share) plus(other share) share { return share{s.used + other.used, s.of + other.of} }

func (s share) percent() int {
	if s.of == 0 {
		return 0
	}
	return int(math.Round(100 * float64(s.used) / float64(s.of)))
}

// Low and High are the ends of the part of the bar that changes, in percent.
func (b bar) Low() int  { return min(b.before.percent(), b.after.percent(), 100) }
func (b bar) High() int { return min(max(b.before.percent(), b.after.percent()), 100) }

// Falls reports whether use goes down.
func (b bar) Falls() bool { return b.after.percent() < b.before.percent() }

// Percent returns "40%" or "40 → 55%".
func (b bar) Percent() string {
	if b.before.of == 0 || b.after.of == 0 || b.before.percent() == b.after.percent() {
		return fmt.Sprintf("%d%%", max(b.before.percent(), b.after.percent()))
	}
	return fmt.Sprintf("%d → %d%%", b.before.percent(), b.after.percent())
}

// Amounts returns "2 of 8" or "2 of 8 → 3 of 8".
func (b bar) Amounts() string {
	words := func(s share) string {
		return amount.Format(b.Resource, s.used) + " of " + amount.Format(b.Resource, s.of)
	}
	if b.before.of == 0 || b.after.of == 0 || b.before == b.after {
		return words(cmp.Or(b.before, b.after))
	}
	return words(b.before) + " → " + words(b.after)
}

func newCluster(nodes []report.NodeUse) cluster {
	tiles, places := make([]tile, len(nodes)), map[string]map[string][]tile{}
	for i, node := range nodes {
		tiles[i] = newTile(node)
	}
	slices.SortStableFunc(tiles, func(a, b tile) int { return slices.Index(states, a.State) - slices.Index(states, b.State) })
	for _, t := range tiles {
		if places[t.Zone] == nil {
			places[t.Zone] = map[string][]tile{}
		}
		places[t.Zone][t.Group] = append(places[t.Zone][t.Group], t)
	}
	c := cluster{total: sum(tiles), Open: len(tiles) <= openUpTo}
	for _, name := range slices.Sorted(maps.Keys(places)) {
		z := zone{Name: name}
		for _, groupName := range slices.Sorted(maps.Keys(places[name])) {
			members := places[name][groupName]
			z.Groups = append(z.Groups, group{sum(members), groupName, fold(members, tilesShown)})
		}
		c.Zones = append(c.Zones, z)
	}
	return c
}

func newTile(node report.NodeUse) tile {
	t := tile{NodeUse: node, Gains: report.Tally(node.Arriving, workloadsNamed), Loses: report.Tally(node.Leaving, workloadsNamed)}
	switch {
	case node.Before == nil:
		t.State = "new"
	case node.After == nil:
		t.State = "removed"
	case node.Blocked:
		t.State = "blocked"
	case len(node.Arriving)+len(node.Leaving) > 0:
		t.State = "changed"
	default:
		t.State = "unchanged"
	}
	for name, allocatable := range node.Allocatable {
		shareIn := func(requested v1.ResourceList) share {
			if requested == nil {
				return share{}
			}
			return share{amount.Of(name, requested[name]), amount.Of(name, allocatable)}
		}
		if !allocatable.IsZero() && (amount.Notable(name) || name == v1.ResourcePods || name == report.Devices) {
			t.Bars = append(t.Bars, bar{name, shareIn(node.Before), shareIn(node.After)})
		}
	}
	slices.SortFunc(t.Bars, inOrder)
	return t
}

// inOrder puts CPU, memory and pods first.
func inOrder(a, b bar) int {
	backwards := []v1.ResourceName{v1.ResourcePods, v1.ResourceMemory, v1.ResourceCPU}
	return cmp.Or(slices.Index(backwards, b.Resource)-slices.Index(backwards, a.Resource), cmp.Compare(a.Resource, b.Resource))
}

func sum(tiles []tile) total {
	counts, bars := map[string]int{}, map[v1.ResourceName]bar{}
	for _, t := range tiles {
		counts[t.State]++
		for _, b := range t.Bars {
			sum := bars[b.Resource]
			bars[b.Resource] = bar{b.Resource, sum.before.plus(b.before), sum.after.plus(b.after)}
		}
	}
	t := total{Before: len(tiles) - counts["new"], After: len(tiles) - counts["removed"], Bars: slices.SortedFunc(maps.Values(bars), inOrder)}
	for _, state := range states {
		if counts[state] > 0 && state != "unchanged" {
			t.Marks = append(t.Marks, mark{state, counts[state]})
		}
	}
	return t
}
