package render

import (
	"maps"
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

// state is what becomes of a node, and its class in page.css.
type state string

const (
	blocked   state = "blocked"
	added     state = "new"
	removed   state = "removed"
	changed   state = "changed"
	unchanged state = "unchanged"
)

// states has the most notable first.
var states = []state{blocked, added, removed, changed, unchanged}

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
	State state
	Nodes int
}

type tile struct {
	report.NodeUse
	State        state
	Bars         []bar
	Gains, Loses string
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
		t.State = added
	case node.After == nil:
		t.State = removed
	case node.Blocked:
		t.State = blocked
	case len(node.Arriving)+len(node.Leaving) > 0:
		t.State = changed
	default:
		t.State = unchanged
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

func sum(tiles []tile) total {
	counts, bars := map[state]int{}, map[v1.ResourceName]bar{}
	for _, t := range tiles {
		counts[t.State]++
		for _, b := range t.Bars {
			sum := bars[b.Resource]
			bars[b.Resource] = bar{b.Resource, sum.before.plus(b.before), sum.after.plus(b.after)}
		}
	}
	t := total{Before: len(tiles) - counts[added], After: len(tiles) - counts[removed], Bars: slices.SortedFunc(maps.Values(bars), inOrder)}
	for _, state := range states {
		if counts[state] > 0 && state != unchanged {
			t.Marks = append(t.Marks, mark{state, counts[state]})
		}
	}
	return t
}
