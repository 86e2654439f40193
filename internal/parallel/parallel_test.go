package parallel_test

import (
	"iter"
	"slices"
	"testing"

	"github.com/kube-whatif/whatif/internal/parallel"
)

func TestEachIndexIsDealtOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 9, 16, 1001} {
		dealt := make([]int, n)
		parallel.Share(n, 8, func(indexes iter.Seq[int]) {
			for i := range indexes {
				dealt[i]++
			}
		})
		if !slices.Equal(dealt, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d indexes were dealt this often: %v", n, dealt)
		}
	}
}
