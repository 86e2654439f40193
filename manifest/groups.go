package manifest

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/nodegroup"
)

// fillGroup decodes the objects that a group's nodes bring.
func (d *decoder) fillGroup(group *nodegroup.NodeGroup) error {
	for i, raw := range group.Spec.Objects {
		object, err := d.groupObject(raw.Raw)
		if err != nil {
			return fmt.Errorf("spec.objects[%d]: %w", i, err)
		}
		group.Spec.Objects[i] = runtime.RawExtension{Object: object}
	}
	return nil
}

var groupObjectKinds = []string{"ResourceSlice", "CSINode", "PersistentVolume", "CSIStorageCapacity"}

func (d *decoder) groupObject(data []byte) (store.Object, error) {
	stated, _ := sniff(data, false)
	k := kinds().find(stated.GroupVersionKind())
	if k == nil || !slices.Contains(groupObjectKinds, k.Kind) {
		return nil, fmt.Errorf("apiVersion %q, kind %q: a node can bring only %s", stated.APIVersion, stated.Kind, strings.Join(groupObjectKinds, ", "))
	}
	object, err := d.decode(k, stated.GroupVersionKind(), data)
	if err != nil {
		return nil, describe(k.Kind, data, err)
	}
	d.finish(k, object)
	return object, nil
}
