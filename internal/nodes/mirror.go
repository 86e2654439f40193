package nodes

// Mirror keeps a value derived from each node of one Table, by slot. The zero
// value is ready.
type Mirror[T any] struct {
	values      []T
	generations []int64
	stamps      []uint64
	version     uint64
}

// Of returns the values, deriving anew those whose node changed. The slice is
// valid until the next call.
func (m *Mirror[T]) Of(t *Table, derive func(*Info) T) []T {
	if m.version == t.clock {
		return m.values
	}
	m.version = t.clock
	m.fit(t)
	for page, stamp := range t.stamps {
		if m.stamps[page] == stamp {
			continue
		}
		m.stamps[page] = stamp
		for slot := page * PageSize; slot < min((page+1)*PageSize, t.Len()); slot++ {
			m.At(t, slot, derive)
		}
	}
	return m.values
}

// At is Of for one slot, and derives no other value.
func (m *Mirror[T]) At(t *Table, slot int, derive func(*Info) T) T {
	if slot >= len(m.values) {
		m.fit(t)
	}
	if m.generations[slot] != t.generations[slot] {
		m.generations[slot], m.values[slot] = t.generations[slot], derive(t.infos[slot])
	}
	return m.values[slot]
}

func (m *Mirror[T]) fit(t *Table) {
	m.values = resized(m.values, t.Len())
	m.generations = resized(m.generations, t.Len())
	m.stamps = resized(m.stamps, len(t.stamps))
}
