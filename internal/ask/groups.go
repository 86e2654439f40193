package ask

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/nodegroup"
)

// findGroups falls back on the groups among the cluster's files, and then on
// what its nodes are like.
func (s *Session) findGroups() (err error) {
	if len(s.groups) == 0 && s.in.GroupBy == "" {
		s.groups = s.cluster.Groups
	}
	if len(s.groups) == 0 {
		s.groups, err = nodegroup.Infer(s.cluster.Objects, s.in.GroupBy)
	}
	if errors.Is(err, nodegroup.ErrNoNodes) {
		return fmt.Errorf("%w; --groups takes a file of node groups", err)
	}
	return err
}

// groupFinder tells which group a node of the cluster belongs to.
type groupFinder struct {
	groups []*nodegroup.NodeGroup
	// byName spares most nodes the search: inferred groups may be as many as the nodes.
	byName map[string]*nodegroup.NodeGroup
	label  string
}

func newGroupFinder(groups []*nodegroup.NodeGroup, label string) groupFinder {
	byName := make(map[string]*nodegroup.NodeGroup, len(groups))
	for _, group := range groups {
		byName[group.Name] = group
	}
	return groupFinder{groups: groups, byName: byName, label: label}
}

// find returns the group that has the name which would be inferred for a
// node or, failing that, whose template shares most labels with it and differs
// in none. It may be nil.
func (f groupFinder) find(node *v1.Node) (best *nodegroup.NodeGroup) {
	if group := f.byName[nodegroup.NameOf(node, f.label)]; group != nil {
		return group
	}
	most := 0
	for _, group := range f.groups {
		if shared := sharedLabels(&group.Spec.Template, node); shared > most {
			best, most = group, shared
		}
	}
	return best
}

// name returns the name of a node's group or, if it has none, the inferred one.
func (f groupFinder) name(node *v1.Node) string {
	if group := f.find(node); group != nil {
		return group.Name
	}
	return nodegroup.NameOf(node, f.label)
}

func sharedLabels(template, node *v1.Node) (shared int) {
	for key, want := range template.Labels {
		if key == v1.LabelHostname {
			continue
		}
		if got, ok := node.Labels[key]; !ok || got != want {
			return 0
		}
		shared++
	}
	return shared
}
