package framework

import "github.com/kube-whatif/whatif/internal/nodes"

// A follower keeps something derived from the nodes up to date by their events.
type follower struct {
	built bool
	seen  nodes.Position
	cost  int // of building, in events
}

// catchUp returns the events since the last call, or false if the caller should
// build anew, because it must or because that is quicker.
func (f *follower) catchUp(table *nodes.Table) ([]nodes.Event, bool) {
	events, ok := table.Since(f.seen)
	ok = ok && f.built && len(events) <= 64+4*f.cost
	f.seen, f.built = table.Now(), true
	return events, ok
}
