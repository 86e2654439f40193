package main

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	tu "github.com/kube-whatif/whatif/testutils"
)

// deviceInputs has one input for each feature of DRA.
func deviceInputs() []input {
	const extended = "example.com/gpu"
	class := tu.DeviceClass(tu.GPUClass)
	class.Spec.ExtendedResourceName = new(extended)
	withDevices := func(edit func(*resourcev1.ResourceSlice) []runtime.Object, once ...runtime.Object) func([]runtime.Object) []runtime.Object {
		return perNode(func(node string) []runtime.Object {
			slice := tu.Devices(node, 4)
			return append(edit(slice), slice)
		}, append(once, class)...)
	}
	asIs := func(*resourcev1.ResourceSlice) []runtime.Object { return nil }
	claiming := func(edit func(*resourcev1.DeviceRequest)) func(int) (*v1.Pod, []runtime.Object) {
		return func(i int) (*v1.Pod, []runtime.Object) {
			claim := tu.DeviceClaim(fmt.Sprint("gpu-", i), tu.GPUClass, 1)
			edit(&claim.Spec.Devices.Requests[0])
			return member(i, tu.Claims(claim.Name)), []runtime.Object{claim}
		}
	}
	exact := claiming(func(*resourcev1.DeviceRequest) {})
	return []input{
		{name: "dra-taint-rule", pods: 40, scoredOnly: true, pod: exact, cluster: withDevices(asIs, tu.DeviceTaintRule("broken", "node-00000"))},
		{name: "dra-extended", pods: 40, scoredOnly: true, pod: members(tu.Requests(extended + "=1")), cluster: withDevices(asIs)},
		{name: "dra-admin", pods: 40, cluster: withDevices(asIs), pod: claiming(func(r *resourcev1.DeviceRequest) { r.Exactly.AdminAccess = new(true) })},
		{name: "dra-prioritized", pods: 40, cluster: withDevices(asIs), pod: claiming(func(r *resourcev1.DeviceRequest) {
			r.Exactly, r.FirstAvailable = nil, []resourcev1.DeviceSubRequest{
				{Name: "many", DeviceClassName: tu.GPUClass, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: 5},
				{Name: "one", DeviceClassName: tu.GPUClass, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: 1},
			}
		})},
		{name: "dra-consumable", pods: 40, cluster: withDevices(shareable), pod: claiming(func(r *resourcev1.DeviceRequest) {
			r.Exactly.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse("10Gi")}}
		})},
		{name: "dra-partitionable", pods: 40, cluster: withDevices(partitioned), pod: exact},
	}
}

func shareable(slice *resourcev1.ResourceSlice) []runtime.Object {
	for i := range slice.Spec.Devices {
		device := &slice.Spec.Devices[i]
		device.AllowMultipleAllocations = new(true)
		device.Capacity = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse("80Gi")}}
	}
	return nil
}

// partitioned makes the devices draw on counters that allow two of them.
func partitioned(slice *resourcev1.ResourceSlice) []runtime.Object {
	cores := func(n string) map[string]resourcev1.Counter {
		return map[string]resourcev1.Counter{"cores": {Value: resource.MustParse(n)}}
	}
	slice.Spec.Pool.ResourceSliceCount = 2
	counters := slice.DeepCopy()
	counters.Name += "-counters"
	counters.Spec.Devices, counters.Spec.SharedCounters = nil, []resourcev1.CounterSet{{Name: "chip", Counters: cores("2")}}
	for i := range slice.Spec.Devices {
		slice.Spec.Devices[i].ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: "chip", Counters: cores("1")}}
	}
	return []runtime.Object{counters}
}
