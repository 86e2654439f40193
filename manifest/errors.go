package manifest

import (
	"errors"
	"fmt"

	"github.com/kube-whatif/whatif/internal/split"
)

var (
	// ErrLimit is wrapped by errors for input far beyond any real cluster's.
	ErrLimit = split.ErrLimit
	// ErrTruncated is wrapped by errors for files that end early.
	ErrTruncated = split.ErrTruncated
	// ErrNoWorkload is wrapped by the error of [ReadWorkloads] for input with nothing to place.
	ErrNoWorkload = errors.New("no workload or node")
	// ErrForbidden is wrapped by the error of [ReadLive] for missing permissions.
	ErrForbidden = errors.New("missing permission")
)

// The limits on one read. Kubernetes supports 150,000 pods, and real dumps compress 20 to 100 times.
const (
	maxObjects     = 2_000_000
	maxListNesting = 8
	maxInflation   = 300
)

var errTooManyObjects = fmt.Errorf("%w: more than %d objects", ErrLimit, maxObjects)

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
