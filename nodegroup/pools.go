package nodegroup

import (
	"fmt"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type poolID struct{ driver, name string }

func poolOf(slice *resourcev1.ResourceSlice) poolID {
	return poolID{slice.Spec.Driver, slice.Spec.Pool.Name}
}

// newestGenerations drops the slices of each pool's older generations.
func newestGenerations(all []*resourcev1.ResourceSlice) []*resourcev1.ResourceSlice {
	newest := map[poolID]int64{}
	for _, slice := range all {
		newest[poolOf(slice)] = max(newest[poolOf(slice)], slice.Spec.Pool.Generation)
	}
	return slices.DeleteFunc(all, func(slice *resourcev1.ResourceSlice) bool {
		return slice.Spec.Pool.Generation < newest[poolOf(slice)]
	})
}

// validatePools finds incomplete pools, whose devices the scheduler ignores.
func (g *NodeGroup) validatePools(path *field.Path) (errs field.ErrorList) {
	type generation struct {
		poolID
		number int64
	}
	count := map[generation]int64{}
	for _, slice := range objectsOf[*resourcev1.ResourceSlice](g) {
		count[generation{poolOf(slice), slice.Spec.Pool.Generation}]++
	}
	for i, slice := range objectsOf[*resourcev1.ResourceSlice](g) {
		pool := slice.Spec.Pool
		if have := count[generation{poolOf(slice), pool.Generation}]; have != pool.ResourceSliceCount {
			errs = append(errs, field.Invalid(path.Index(i).Child("spec", "pool", "resourceSliceCount"), pool.ResourceSliceCount,
				fmt.Sprintf("device pool %q is incomplete: the group has %d of its slices", pool.Name, have)))
		}
	}
	return errs
}
