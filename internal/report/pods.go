package report

import (
	"fmt"
	"slices"
	"strconv"
)

type workloadKey struct{ namespace, workload string }

func workloadOf(p Pod) workloadKey { return workloadKey{p.Namespace, p.Workload} }
func nodeOf(p Pod) string          { return p.Node }
func originOf(p Pod) string        { return p.From }
func failed(p Pod) bool            { return p.Node == "" && !p.Deleted || p.Message != "" }

// byWorkload groups pods, the workloads with a failure first.
func byWorkload(pods []Pod) [][]Pod {
	groups := groupBy(pods, workloadOf)
	return slices.Concat(
		where(groups, func(group []Pod) bool { return slices.ContainsFunc(group, failed) }),
		where(groups, func(group []Pod) bool { return !slices.ContainsFunc(group, failed) }))
}

// placements says where pods land.
func placements(pods []Pod, detail bool) Section {
	if detail {
		s := Section{Columns: []string{"NAMESPACE", "POD", "WORKLOAD", "NODE"}}
		for _, p := range pods {
			s.add(p.Namespace, p.Name, p.Workload, p.Node)
		}
		return s
	}
	s := Section{Columns: []string{"NAMESPACE", "WORKLOAD", "PLACED", "NODES"}}
	for _, group := range byWorkload(pods) {
		nodes := pluck(group, nodeOf)
		s.add(group[0].Namespace, group[0].Workload, fmt.Sprintf("%d/%d", len(nodes), len(group)), Tally(nodes, few))
	}
	return s
}

// moves says where evicted pods go.
func moves(pods []Pod, detail bool) Section {
	destination := func(p Pod) string {
		if p.Deleted && !failed(p) {
			return "<deleted>"
		}
		return p.Node
	}
	if detail {
		s := Section{Columns: []string{"NAMESPACE", "POD", "WORKLOAD", "FROM", "TO"}}
		for _, p := range pods {
			s.add(p.Namespace, p.Name, p.Workload, p.From, destination(p))
		}
		return s
	}
	s := Section{Columns: []string{"NAMESPACE", "WORKLOAD", "MOVED", "FROM", "TO"}}
	for _, group := range byWorkload(pods) {
		s.add(group[0].Namespace, group[0].Workload, fmt.Sprintf("%d/%d", len(pluck(group, nodeOf)), len(group)),
			Tally(pluck(group, originOf), 1), Tally(pluck(group, destination), few))
	}
	return s
}

// failures gives each reason once for each workload.
func failures(title string, pods []Pod, detail bool) Section {
	type key struct {
		workloadKey
		message string
	}
	s := Section{Title: title}
	for _, group := range groupBy(where(pods, failed), func(p Pod) key { return key{workloadOf(p), p.Message} }) {
		first := group[0]
		heading := first.Namespace + "/" + first.Name
		if len(group) > 1 {
			heading += fmt.Sprintf(" and %d more of %s", len(group)-1, first.Workload)
		}
		s.add(heading)
		s.note(first.Message)
		s.note(unhelpful(first.Groups, detail)...)
	}
	return s
}

// unhelpful says why node groups do not help, those with one reason together.
func unhelpful(groups []Remark, detail bool) (lines []string) {
	for _, same := range largestFirst(groups, Remark.message) {
		most := few
		if detail {
			most = len(same)
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s", agree(len(same), "Group", "Groups"), some(pluck(same, Remark.name), most), same[0].Message))
	}
	return lines
}

func (r Remark) name() string    { return r.Name }
func (r Remark) message() string { return r.Message }

// listing counts pods that share a fate by workload, with their nodes.
func listing(title string, pods []Pod, detail bool) Section {
	if detail {
		s := placements(pods, true)
		s.Title = title
		return s
	}
	s := Section{Title: title, Columns: []string{"NAMESPACE", "WORKLOAD", "PODS", "NODES"}}
	for _, group := range groupBy(pods, workloadOf) {
		s.add(group[0].Namespace, group[0].Workload, strconv.Itoa(len(group)), Tally(pluck(group, nodeOf), few))
	}
	return s
}
