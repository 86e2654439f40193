package report

import "slices"

// groupBy splits items by key, and keeps the order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// largestFirst is groupBy with the groups in order of size.
func largestFirst[T any, K comparable](items []T, key func(T) K) [][]T {
	groups := groupBy(items, key)
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return groups
}

// pluck returns the values of a field that are not empty.
func pluck[T any](items []T, field func(T) string) []string {
	var values []string
	for _, item := range items {
		if value := field(item); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
