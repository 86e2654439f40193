package workload

import (
	"maps"
	"slices"
)

// with returns a copy of m with more entries, given as key, value, key, value.
func with(m map[string]string, entries ...string) map[string]string {
	merged := make(map[string]string, len(m)+len(entries)/2)
	maps.Copy(merged, m)
	for entry := range slices.Chunk(entries, 2) {
		merged[entry[0]] = entry[1]
	}
	return merged
}

// union returns the entries of both maps. Those of over win.
func union(base, over map[string]string) map[string]string {
	merged := with(base)
	maps.Copy(merged, over)
	return merged
}
