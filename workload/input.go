package workload

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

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
		inputs = append(inputs, &input{given: given, object: object})
	}
	return latest(unowned(inputs)), nil
}

// unowned drops the workloads whose controller is among the inputs, as it is in
// the output of kubectl get all.
func unowned(inputs []*input) []*input {
	given := sets.New[Ref]()
	for _, in := range inputs {
		ref := refOf(in.object)
		if _, ok := in.given.(*batchv1.CronJob); ok {
			ref, _ = controllerRef(in.object) // the object is its next run
		}
		given.Insert(ref)
	}
	return slices.DeleteFunc(inputs, func(in *input) bool {
		_, isCron := in.given.(*batchv1.CronJob)
		owner, controlled := controllerRef(in.object)
		return controlled && !isCron && isWorkload(in.object) && given.Has(owner)
	})
}

// latest keeps the last of the inputs that share a name.
func latest(inputs []*input) []*input {
	last := map[Ref]*input{}
	for _, in := range inputs {
		last[refOf(in.object)] = in
	}
	return slices.DeleteFunc(inputs, func(in *input) bool { return last[refOf(in.object)] != in })
}

func isNil(object runtime.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}
