package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/amount"
)

// few is how many names a cell or a sentence lists before it says "and 7 more".
const few = 3

// Count returns "1 pod" or "2 pods".
func Count(n int, noun string) string { return fmt.Sprint(n, " ", noun, agree(n, "", "s")) }

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// some lists the first names and counts the rest, but never says "and 1 more".
func some(names []string, most int) string {
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Tally lists at most about so many names, the most frequent first: "b (2), a".
func Tally(names []string, most int) string {
	groups := groupBy(names, func(name string) string { return name })
	slices.SortFunc(groups, func(a, b []string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a[0], b[0])) })
	words := make([]string, len(groups))
	for i, group := range groups {
		if words[i] = group[0]; len(group) > 1 {
			words[i] += fmt.Sprintf(" (%d)", len(group))
		}
	}
	return some(words, most)
}

// price hides the error that adding binary fractions leaves.
func price(cost float64) string { return strconv.FormatFloat(Round(cost), 'f', -1, 64) }

// Round makes a sum of costs what it would be in decimal: 0.1 + 0.2 is 0.3.
func Round(cost float64) float64 {
	if rounded := math.Round(cost*1e9) / 1e9; !math.IsInf(rounded, 0) {
		return rounded
	}
	return cost
}

// resources returns "cpu 8, memory 32Gi", and any extended resources.
func resources(list v1.ResourceList) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if quantity := list[name]; amount.Notable(name) && !quantity.IsZero() {
			words = append(words, string(name)+" "+amount.Format(name, amount.Of(name, quantity)))
		}
	}
	return strings.Join(words, ", ")
}
