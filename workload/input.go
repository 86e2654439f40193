package workload

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
)

// input is one object on its way through Apply.
type input struct {
	given  runtime.Object
	object snapshot.Object // defaulted and valid

	rollout *rollout // of a workload whose controller has work to do
	newPod  bool     // the object is a bare pod that must be created
}

// readInputs prepares the objects that matter.
func readInputs(ctx context.Context, snap *snapshot.Snapshot, objects []runtime.Object) ([]*input, error) {
	f := NewFactory(snap)
	var inputs []*input
	last := map[Ref]*input{}
	for i, given := range objects {
		if isNil(given) {
			return nil, fmt.Errorf("%w: object %d is nil", ErrInvalid, i)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !snapshot.Holds(given) && !isWorkload(given) {
			continue
		}
		object, err := f.prepare(ctx, given, strconv.Itoa(i))
		if err != nil {
			return nil, &ObjectError{given, err}
		}
		in := &input{given: given, object: object}
		inputs, last[refOf(object)] = append(inputs, in), in
	}
	return slices.DeleteFunc(inputs, func(in *input) bool {
		// The output of kubectl get all has a Deployment's ReplicaSets and pods too.
		owner, controlled := controllerRef(in.object)
		return last[refOf(in.object)] != in || controlled && isWorkload(in.object) && last[owner] != nil
	}), nil
}

func isNil(object runtime.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}
