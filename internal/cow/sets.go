package cow

import "iter"

// Sets maps each key to a set of members. Its zero value is empty, and it
// follows Map's rules for concurrency.
type Sets[K, M comparable] struct {
	sets Map[K, *Map[M, struct{}]]
}

// Add puts member in the set for key.
func (s *Sets[K, M]) Add(key K, member M) {
	s.writable(key).Set(member, struct{}{})
}

// AddAll is Add for many members, of which there must be at least one.
func (s *Sets[K, M]) AddAll(key K, members []M) {
	set := s.writable(key)
	set.Grow(len(members))
	for _, member := range members {
		set.Set(member, struct{}{})
	}
}

// Remove takes member out of the set for key.
func (s *Sets[K, M]) Remove(key K, member M) {
	set := s.writable(key)
	if set.Delete(member); set.Len() == 0 {
		s.sets.Delete(key)
	}
}

// Update adds member if delta is positive, and otherwise removes it.
func (s *Sets[K, M]) Update(key K, member M, delta int) {
	if delta > 0 {
		s.Add(key, member)
	} else {
		s.Remove(key, member)
	}
}

// Empty reports whether no key has a member.
func (s *Sets[K, M]) Empty() bool { return s.sets.Len() == 0 }

// Len returns the size of the set for key.
func (s *Sets[K, M]) Len(key K) int {
	if set, ok := s.sets.Get(key); ok {
		return set.Len()
	}
	return 0
}

// Members yields the set for key in no particular order.
func (s *Sets[K, M]) Members(key K) iter.Seq[M] {
	return func(yield func(M) bool) {
		set, ok := s.sets.Get(key)
		if !ok {
			return
		}
		for member := range set.All() {
			if !yield(member) {
				return
			}
		}
	}
}

// Clone returns an independent copy.
func (s *Sets[K, M]) Clone() Sets[K, M] { return Sets[K, M]{s.sets.Clone()} }

func (s *Sets[K, M]) writable(key K) *Map[M, struct{}] {
	set, ok := s.sets.Get(key)
	if ok && set.owner == s.sets.owner {
		return set
	}
	if ok {
		set = new(set.sharedWith(s.sets.owner))
	} else {
		set = &Map[M, struct{}]{owner: s.sets.owner}
	}
	s.sets.Set(key, set)
	return set
}
