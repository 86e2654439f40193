package manifest

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/split"
	"github.com/kube-whatif/whatif/internal/store"
)

// result is what one piece holds.
type result struct {
	entries  []entry
	warnings []string
	// waiting is an item, compressed, that has no kind and is in a list that states its own last.
	waiting []byte
}

// entry is an object and where it was read.
type entry struct {
	object store.Object
	place  place
	// daemons are the pods of a Cluster Autoscaler template, whose group is the object.
	daemons []*v1.Pod
}

func (r *result) warn(f *file, format string, args ...any) {
	r.warnings = append(r.warnings, f.name+": "+printable(fmt.Sprintf(format, args...)))
}

// place is where an object was read.
type place struct {
	file string
	line int // 0 if unknown
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

// wrap prefixes err with the place, or with the more exact line that err has.
func (p place) wrap(err error) error {
	if err == nil {
		return nil
	}
	if at, ok := errors.AsType[*split.LineError](err); ok {
		p.line, err = at.Line, at.Err
	}
	return fmt.Errorf("%s: %w", p, err)
}
