package nodes

import (
	"cmp"
	"slices"

	fwk "k8s.io/kube-scheduler/framework"
)

// Event is one change to a node. An undo is an event like any other.
type Event struct {
	// Old is nil for a node that joined, and New for one that left.
	Old, New *Info
	// Pods came (Delta is 1) or went (-1). There are none if the node itself changed.
	Pods  []fwk.PodInfo
	Delta int
}

func (e Event) inverse() Event { return Event{Old: e.New, New: e.Old, Pods: e.Pods, Delta: -e.Delta} }

// EachPod restates the event as pods that come to and go from nodes. A node
// that changes loses all its pods and gets them back.
func (e Event) EachPod(visit func(node *Info, pod fwk.PodInfo, delta int)) {
	for _, pod := range e.Pods {
		visit(e.New, pod, e.Delta)
	}
	e.EachNode(func(node *Info, delta int) {
		for _, pod := range node.Pods {
			visit(node, pod, delta)
		}
	})
}

// EachNode restates the event as nodes that come and go. It visits none if
// only pods changed.
func (e Event) EachNode(visit func(node *Info, delta int)) {
	if e.Pods != nil {
		return
	}
	if e.Old != nil {
		visit(e.Old, -1)
	}
	if e.New != nil {
		visit(e.New, +1)
	}
}

// Name returns that of the node.
func (e Event) Name() string { return cmp.Or(e.New, e.Old).Node().Name }

// Position is a place in the stream of events.
type Position uint64

// maxEvents bounds the log, which keeps replaced Infos alive.
const maxEvents = 8192

type eventLog struct {
	first  Position
	events []Event
}

func (l *eventLog) append(event Event) {
	if len(l.events) == maxEvents {
		l.events = slices.Delete(l.events, 0, maxEvents/2)
		l.first += maxEvents / 2
	}
	l.events = append(l.events, event)
}

// skip makes every position so far too old to follow.
func (l *eventLog) skip() {
	*l = eventLog{first: l.first + Position(len(l.events)) + 1}
}

// Now returns the position after the latest event.
func (t *Table) Now() Position { return t.log.first + Position(len(t.log.events)) }

// Since returns the events after a position, valid until the next write. It
// returns false if they are no longer all known, and the caller must rebuild.
func (t *Table) Since(p Position) ([]Event, bool) {
	if p < t.log.first {
		return nil, false
	}
	return t.log.events[p-t.log.first:], true
}
