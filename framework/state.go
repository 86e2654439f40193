package framework

import (
	"slices"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// state is a CycleState for one goroutine. A dozen entries are found faster in
// a slice than in the scheduler's sync.Map, and can be replayed from a memo.
type state struct {
	framework.CycleState // for its flags
	entries              []entry
}

type entry struct {
	key  fwk.StateKey
	data fwk.StateData
}

func newState() *state { return &state{entries: make([]entry, 0, 12)} }

func (s *state) find(key fwk.StateKey) int {
	for i := range s.entries {
		if s.entries[i].key == key {
			return i
		}
	}
	return -1
}

func (s *state) Read(key fwk.StateKey) (fwk.StateData, error) {
	if i := s.find(key); i >= 0 {
		return s.entries[i].data, nil
	}
	return nil, fwk.ErrNotFound
}

func (s *state) Write(key fwk.StateKey, data fwk.StateData) {
	if i := s.find(key); i >= 0 {
		s.entries[i].data = data
	} else {
		s.entries = append(s.entries, entry{key, data})
	}
}

func (s *state) Delete(key fwk.StateKey) {
	if i := s.find(key); i >= 0 {
		s.entries = slices.Delete(s.entries, i, i+1)
	}
}

func (s *state) Clone() fwk.CycleState {
	clone := &state{entries: slices.Clone(s.entries)}
	for i := range clone.entries {
		clone.entries[i].data = clone.entries[i].data.Clone()
	}
	clone.SetSkipFilterPlugins(s.GetSkipFilterPlugins())
	clone.SetSkipScorePlugins(s.GetSkipScorePlugins())
	return clone
}

func (s *state) replay(entries []entry) {
	for _, e := range entries {
		s.Write(e.key, e.data)
	}
}
