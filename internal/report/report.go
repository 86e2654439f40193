// Package report holds the command's answers. Each is its own JSON form, and
// words itself as a [Summary] for the terminal and the page.
package report

// Answer is the result of one command.
type Answer interface {
	// Yes decides the exit status.
	Yes() bool
	// Summary words the answer. With detail it has a row for every pod or node.
	Summary(detail bool) Summary
}

// Summary is an answer for people: a verdict, then tables.
type Summary struct {
	// Verdict is a sentence that follows "Yes:" or "No:".
	Verdict  string
	Sections []Section
	// Hint says what to try next.
	Hint string
}

// Section is a table, with the rows that matter most first. One with no
// columns is a list, and one with no rows is not shown.
type Section struct {
	Title   string
	Columns []string
	Rows    []Row
}

// Row is a line of a table, and the lines of prose under it.
type Row struct {
	Cells []string
	Notes []string
}

func (s *Section) add(cells ...string) { s.Rows = append(s.Rows, Row{Cells: cells}) }

// note adds lines under the last row.
func (s *Section) note(lines ...string) {
	last := &s.Rows[len(s.Rows)-1]
	last.Notes = append(last.Notes, lines...)
}

// Pod is what becomes of one pod.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Workload is the pod's top controller, such as "Deployment/web".
	Workload string `json:"workload"`
	// From is the node that it leaves.
	From string `json:"from,omitempty"`
	// Node is where it lands or, for a preempted pod, where it was.
	Node string `json:"node,omitempty"`
	// Message says why it has no node, or cannot leave the one that it has.
	Message string   `json:"message,omitempty"`
	Reasons []Reason `json:"reasons,omitempty"`
	// Groups says why a new node of each group is no help.
	Groups        []Remark `json:"groups,omitempty"`
	AwaitsDevices bool     `json:"awaitsDevices,omitempty"`
	// Deleted says that it is evicted and nothing replaces it.
	Deleted bool `json:"deleted,omitempty"`
}

// Reason is a plugin's objection.
type Reason struct {
	Plugin  string `json:"plugin"`
	Message string `json:"message"`
	// Nodes is how many nodes it rules out. It is absent for one node's reason.
	Nodes int `json:"nodes,omitempty"`
	// Details say what on one node is in the way.
	Details []string `json:"details,omitempty"`
}

// Remark is a message about a node or a node group.
type Remark struct {
	Name    string `json:"name"`
	Message string `json:"message"`
}
