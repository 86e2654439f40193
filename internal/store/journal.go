package store

import "slices"

// Change is one object before and after. Old is nil for an object that was
// added, and New for one that was removed.
type Change struct{ Old, New Object }

// Object returns New, or Old for a removal.
func (c Change) Object() Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Journal remembers how to undo writes while a Mark is open.
type Journal struct {
	entries []entry
	open    int
}

// An entry is a change to the store, or a step that undoes something else.
type entry struct {
	change Change
	undo   func()
}

// Mark is a point in the journal. Marks must end in reverse order.
type Mark int

// Mark starts recording.
func (j *Journal) Mark() Mark {
	j.open++
	return Mark(len(j.entries))
}

// Recording reports whether a mark is open.
func (j *Journal) Recording() bool { return j.open > 0 }

// OnRollback arranges for undo to run if the present state is rolled back.
func (j *Journal) OnRollback(undo func()) { j.record(entry{undo: undo}) }

// Keep ends the latest mark and keeps its writes.
func (j *Journal) Keep() {
	if j.open--; j.open == 0 {
		j.truncate(0)
	}
}

// Rollback ends the latest mark and undoes its writes, newest first.
func (s *Store) Rollback(mark Mark) {
	// An undo step may write. Its entries join the tail and are undone next.
	for len(s.entries) > int(mark) {
		last := s.entries[len(s.entries)-1]
		s.truncate(len(s.entries) - 1)
		if last.undo != nil {
			last.undo()
		} else {
			s.replace(IDOf(last.change.Object()), last.change.New, last.change.Old)
		}
	}
	s.open--
}

// Changes returns the net change to each object since mark, in the order in
// which they were first written.
func (j *Journal) Changes(mark Mark) []Change {
	var changes []Change
	position := map[ID]int{}
	for _, e := range j.entries[mark:] {
		if e.undo != nil {
			continue
		}
		id := IDOf(e.change.Object())
		if i, seen := position[id]; seen {
			changes[i].New = e.change.New
		} else {
			position[id] = len(changes)
			changes = append(changes, e.change)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Old == c.New })
}

func (j *Journal) record(e entry) {
	if j.Recording() {
		j.entries = append(j.entries, e)
	}
}

func (j *Journal) truncate(n int) {
	clear(j.entries[n:])
	j.entries = j.entries[:n]
}
