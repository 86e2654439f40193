package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/nodegroup"
)

// Set is what was read. Its objects share memory where they are equal, as the
// replicas of a workload are: DeepCopy one before you edit it.
type Set struct {
	// Objects has each object once, with its apiVersion and kind set.
	Objects []runtime.Object
	// Groups are the node groups among a cluster's files, such as the templates of a
	// Cluster Autoscaler debugging snapshot.
	Groups []*nodegroup.NodeGroup
	// Warnings name what was left out or overridden and could change an answer.
	Warnings []string

	places map[runtime.Object]place
}

// Source returns where one of the set's objects or groups was read, such as
// "web.yaml:12", or "" for any other object.
func (s *Set) Source(object runtime.Object) string { return s.places[object].String() }

type identity struct {
	kind *kind
	store.Key
}

func (id identity) String() string { return printable(id.kind.Kind + " " + id.Key.String()) }

// newSet joins results, which are in the order of the input.
func newSet(role role, results []*result) (*Set, error) {
	s := &Set{}
	warned := map[string]bool{}
	warn := func(warning string) {
		if !warned[warning] {
			warned[warning] = true
			s.Warnings = append(s.Warnings, warning)
		}
	}
	entries := make([]entry, 0, len(results))
	positions := make(map[identity]int, len(results))
	for _, r := range results {
		for _, warning := range r.warnings {
			warn(warning)
		}
		for _, e := range r.entries {
			id := identity{kinds().of(e.object), store.Key{Namespace: e.object.GetNamespace(), Name: e.object.GetName()}}
			at, seen := positions[id]
			if !seen || id.Name == "" { // a generated name is new each time
				positions[id] = len(entries)
				entries = append(entries, e)
				continue
			}
			earlier := entries[at]
			order, versioned := compareVersions(e.object, earlier.object)
			switch {
			case role == asCluster && versioned && order < 0:
				continue
			case role == asCluster && versioned && order > 0:
			case equality.Semantic.DeepEqual(e.object, earlier.object):
				continue
			case role == asGroups:
				return nil, e.place.wrap(fmt.Errorf("%s: another group of that name is at %s", id, earlier.place))
			default:
				warn(fmt.Sprintf("%s: %s replaces the one at %s", e.place, id, earlier.place))
			}
			entries[at] = e
		}
	}
	if len(entries) > maxObjects {
		return nil, errTooManyObjects
	}

	s.places = make(map[runtime.Object]place, len(entries))
	var objects []store.Object
	for _, e := range entries {
		s.places[e.object] = e.place
		if group, ok := e.object.(*nodegroup.NodeGroup); ok {
			reserveForDaemons(group, e.daemons, positions)
			s.Groups = append(s.Groups, group)
		} else {
			objects = append(objects, e.object)
		}
	}
	if role == asCluster {
		slices.SortFunc(objects, compareHeld)
	}
	s.Objects = make([]runtime.Object, len(objects))
	for i, object := range objects {
		s.Objects[i] = object
	}
	return s, nil
}

// compareVersions orders two states of one object by age, if both have a resourceVersion.
func compareVersions(a, b store.Object) (order int, ok bool) {
	x, errX := strconv.ParseUint(a.GetResourceVersion(), 10, 64)
	y, errY := strconv.ParseUint(b.GetResourceVersion(), 10, 64)
	return cmp.Compare(x, y), errX == nil && errY == nil
}

func compareHeld(a, b store.Object) int {
	if order := store.KindOf(a).Compare(store.KindOf(b)); order != 0 {
		return order
	}
	return store.Compare(a, b)
}
