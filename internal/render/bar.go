package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/amount"
)

// A bar is one resource's use before and after.
type bar struct {
	Resource      v1.ResourceName
	before, after share
}

// A share is an amount out of a whole, which is zero where there is no node.
type share struct{ used, of int64 }

func (s share) plus(other share) share { return share{s.used + other.used, s.of + other.of} }

func (s share) percent() int {
	if s.of == 0 {
		return 0
	}
	return int(math.Round(100 * float64(s.used) / float64(s.of)))
}

// Low and High are the ends of the part of the bar that changes, in percent.
func (b bar) Low() int  { return min(b.before.percent(), b.after.percent(), 100) }
func (b bar) High() int { return min(max(b.before.percent(), b.after.percent()), 100) }

// Falls reports whether use goes down.
func (b bar) Falls() bool { return b.after.percent() < b.before.percent() }

// Percent returns "40%" or "40 → 55%".
func (b bar) Percent() string {
	if b.before.of == 0 || b.after.of == 0 || b.before.percent() == b.after.percent() {
		return fmt.Sprintf("%d%%", max(b.before.percent(), b.after.percent()))
	}
	return fmt.Sprintf("%d → %d%%", b.before.percent(), b.after.percent())
}

// Amounts returns "2 of 8" or "2 of 8 → 3 of 8".
func (b bar) Amounts() string {
	words := func(s share) string {
		return amount.Format(b.Resource, s.used) + " of " + amount.Format(b.Resource, s.of)
	}
	if b.before.of == 0 || b.after.of == 0 || b.before == b.after {
		return words(cmp.Or(b.before, b.after))
	}
	return words(b.before) + " → " + words(b.after)
}

// inOrder puts CPU, memory and pods first.
func inOrder(a, b bar) int {
	backwards := []v1.ResourceName{v1.ResourcePods, v1.ResourceMemory, v1.ResourceCPU}
	return cmp.Or(slices.Index(backwards, b.Resource)-slices.Index(backwards, a.Resource), cmp.Compare(a.Resource, b.Resource))
}
