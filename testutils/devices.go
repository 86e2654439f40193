package testutils

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeviceDriver is the driver of the devices that are built here.
const DeviceDriver = "gpu.example.com"

// DeviceClass returns a class of all the devices of DeviceDriver.
func DeviceClass(name string) *resourcev1.DeviceClass {
	return &resourcev1.DeviceClass{ObjectMeta: clusterWide(name), Spec: resourcev1.DeviceClassSpec{
		Selectors: []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", DeviceDriver)}}},
	}}
}

// Devices returns a node's devices gpu-0, gpu-1 and so on, as one slice in a
// pool named after the node. The options apply to each device.
func Devices(node string, count int, options ...func(*resourcev1.Device)) *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{ObjectMeta: clusterWide(node + "-gpus"), Spec: resourcev1.ResourceSliceSpec{
		Driver:   DeviceDriver,
		NodeName: &node,
		Pool:     resourcev1.ResourcePool{Name: node, Generation: 1, ResourceSliceCount: 1},
	}}
	for i := range count {
		slice.Spec.Devices = append(slice.Spec.Devices, *with(&resourcev1.Device{Name: deviceName(i)}, options))
	}
	return slice
}

func deviceName(i int) string { return fmt.Sprintf("gpu-%d", i) }

// DeviceClaim returns an unallocated claim for so many devices of a class. The
// options apply to its request.
func DeviceClaim(name, class string, count int64, options ...func(*resourcev1.ExactDeviceRequest)) *resourcev1.ResourceClaim {
	claim := &resourcev1.ResourceClaim{ObjectMeta: namespaced(name)}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "gpu", Exactly: with(&resourcev1.ExactDeviceRequest{
		DeviceClassName: class, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: count,
	}, options)}}
	return claim
}

// Allocate edits a claim to hold devices of the node that a pod is on, reserved
// for that pod, and returns it.
func Allocate(claim *resourcev1.ResourceClaim, pod *v1.Pod, devices ...string) *resourcev1.ResourceClaim {
	allocation := &resourcev1.AllocationResult{NodeSelector: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
		MatchFields: []v1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: v1.NodeSelectorOpIn, Values: []string{pod.Spec.NodeName}}},
	}}}}
	for _, device := range devices {
		allocation.Devices.Results = append(allocation.Devices.Results, resourcev1.DeviceRequestAllocationResult{
			Request: claim.Spec.Devices.Requests[0].Name, Driver: DeviceDriver, Pool: pod.Spec.NodeName, Device: device,
		})
	}
	claim.Finalizers = []string{resourcev1.Finalizer}
	claim.Status.Allocation = allocation
	claim.Status.ReservedFor = []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: pod.Name, UID: pod.UID}}
	return claim
}

// DeviceTaintRule returns a rule that taints all the devices of a pool with the
// rule's name as key.
func DeviceTaintRule(name, pool string) *resourcev1.DeviceTaintRule {
	return &resourcev1.DeviceTaintRule{ObjectMeta: clusterWide(name), Spec: resourcev1.DeviceTaintRuleSpec{
		DeviceSelector: &resourcev1.DeviceTaintSelector{Pool: &pool},
		Taint:          resourcev1.DeviceTaint{Key: name, Effect: resourcev1.DeviceTaintEffectNoSchedule},
	}}
}
