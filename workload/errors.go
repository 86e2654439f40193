package workload

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
)

// MaxPods is the most pods that one [Apply] may bring, and the most claims that
// those pods may have made for them. Kubernetes supports 150,000 pods.
const MaxPods = 500_000

// Errors that an [ObjectError] may wrap.
var (
	ErrInvalid = errors.New("invalid")
	ErrTooMany = errors.New("too many")
	ErrGateOff = errors.New("needs a feature gate that is off")
)

// ObjectError is a fault in one of the caller's objects.
type ObjectError struct {
	// Object is the very pointer that the caller gave.
	Object runtime.Object
	Err    error
}

// Error names the object, then the fault.
func (e *ObjectError) Error() string { return fmt.Sprintf("%s: %v", refOf(e.Object), e.Err) }

// Unwrap returns the fault.
func (e *ObjectError) Unwrap() error { return e.Err }
