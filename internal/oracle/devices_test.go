package oracle_test

import (
	"fmt"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

var deviceFeatures = []func(*world, *v1.Pod){
	claimFromTemplate, claimFromTemplate, claimFromTemplate, claimFromTemplate, sharedClaim, sharedClaim, extendedRequest, extendedRequest,
}

func setClaim(pod *v1.Pod, claim v1.PodResourceClaim) {
	pod.Spec.ResourceClaims = slices.DeleteFunc(pod.Spec.ResourceClaims, func(c v1.PodResourceClaim) bool { return c.Name == claim.Name })
	pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, claim)
}

// claimFromTemplate names the template by its index in the world's requests.
func claimFromTemplate(w *world, pod *v1.Pod) {
	setClaim(pod, v1.PodResourceClaim{Name: "own", ResourceClaimTemplateName: new(w.name("", len(w.requests)))})
}

func sharedClaim(w *world, pod *v1.Pod) {
	setClaim(pod, v1.PodResourceClaim{Name: "shared", ResourceClaimName: new(w.name("claim", 3))})
}

func extendedRequest(w *world, pod *v1.Pod) {
	tu.Requests(pick(w, extendedResource, extendedResource, resourcev1.ResourceDeviceClassPrefix+"gpu") + "=" + pick(w, "1", "1", "2"))(pod)
}

func (w *world) ownedDeviceClaims(pod *v1.Pod) (claims []snapshot.Object) {
	for _, ref := range pod.Spec.ResourceClaims {
		if ref.ResourceClaimTemplateName == nil {
			continue
		}
		i, _ := strconv.Atoi(*ref.ResourceClaimTemplateName)
		claim := tu.DeviceClaim(pod.Name+"-"+ref.Name, "", 1)
		claim.Spec.Devices = w.requests[i]
		pod.Status.ResourceClaimStatuses = []v1.PodResourceClaimStatus{{Name: ref.Name, ResourceClaimName: &claim.Name}}
		claims = append(claims, ownedBy(pod, claim))
	}
	return claims
}

func (w *world) modelSelector() []resourcev1.DeviceSelector {
	expression := fmt.Sprintf("device.attributes[%q].model == %q", tu.DeviceDriver, pick(w, "x", "y"))
	return []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}}
}

func (w *world) deviceRequests() resourcev1.DeviceClaim {
	claim := tu.DeviceClaim("", pick(w, "gpu", "gpu", "gpu", "special"), pick[int64](w, 1, 1, 2)).Spec.Devices
	request := &claim.Requests[0]
	if w.oneIn(4) {
		request.Exactly.Tolerations = []resourcev1.DeviceToleration{{Key: "broken", Operator: resourcev1.DeviceTolerationOpExists}}
	}
	switch exact := request.Exactly; w.IntN(11) {
	case 0:
		exact.Selectors = w.modelSelector()
	case 1, 3:
		exact.AdminAccess = new(true)
	case 2:
		exact.AllocationMode, exact.Count = resourcev1.DeviceAllocationModeAll, 0
	case 4, 5:
		exact.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse("3Gi")}}
	case 6:
		claim.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: new(resourcev1.FullyQualifiedName(tu.DeviceDriver + "/model"))}}
	case 7, 8, 9:
		first := resourcev1.DeviceSubRequest{Name: "first", DeviceClassName: "gpu", AllocationMode: exact.AllocationMode, Count: exact.Count, Selectors: w.modelSelector()}
		second := resourcev1.DeviceSubRequest{Name: "second", DeviceClassName: "gpu", AllocationMode: exact.AllocationMode, Count: 1}
		request.Exactly, request.FirstAvailable = nil, []resourcev1.DeviceSubRequest{first, second}
	}
	return claim
}

func (w *world) deviceClaim() *resourcev1.ResourceClaim {
	claim := tu.In(pick(w, namespaces...), tu.DeviceClaim(w.name("claim", 3), "gpu", 1))
	if !w.oneIn(3) {
		claim.Spec.Devices = pick(w, w.requests...)
		return claim
	}
	tu.Allocate(claim, tu.Pod(w.name("p", 4*w.size), tu.On(w.nodeName())), w.name("gpu-", 2))
	if w.oneIn(2) {
		claim.Status.ReservedFor = nil
	}
	return claim
}

func (w *world) deviceClass() *resourcev1.DeviceClass {
	class := tu.DeviceClass(pick(w, "gpu", "special"))
	if class.Name == "special" {
		class.Spec.Selectors = w.modelSelector()
	}
	if !w.oneIn(3) {
		class.Spec.ExtendedResourceName = new(extendedResource)
	}
	return class
}

func (w *world) deviceTaint() resourcev1.DeviceTaint {
	return resourcev1.DeviceTaint{
		Key:    pick(w, "broken", "hot"),
		Effect: pick(w, resourcev1.DeviceTaintEffectNoSchedule, resourcev1.DeviceTaintEffectNoExecute, resourcev1.DeviceTaintEffectNone),
	}
}

func (w *world) taintRule() *resourcev1.DeviceTaintRule {
	rule := &resourcev1.DeviceTaintRule{ObjectMeta: metav1.ObjectMeta{Name: w.name("rule", 3)}}
	if rule.Spec.Taint = w.deviceTaint(); !w.oneIn(8) {
		rule.Spec.DeviceSelector = &resourcev1.DeviceTaintSelector{
			Driver: pick(w, nil, new(tu.DeviceDriver), new("other.example.com")),
			Pool:   pick(w, nil, new(w.nodeName())),
			Device: pick(w, nil, new(w.name("gpu-", 2))),
		}
	}
	return rule
}

func (w *world) device(device *resourcev1.Device) {
	device.Attributes = map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"model": {StringValue: new(pick(w, "x", "y"))}}
	device.Capacity = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse("8Gi")}}
	switch w.IntN(8) {
	case 0:
		device.Taints = []resourcev1.DeviceTaint{w.deviceTaint()}
	case 1, 2:
		device.AllowMultipleAllocations = new(true)
	case 3:
		device.BindsToNode, device.BindingConditions, device.BindingFailureConditions = new(true), []string{"attached"}, []string{"failed"}
	}
}

func (w *world) anyPool() []snapshot.Object { return w.pool(w.nodeName()) }

// pool returns the slices of a pool that is named after a node, but may reach
// others. Slices left over from the pool's last generation stay in the cluster.
func (w *world) pool(node string) []snapshot.Object {
	first := tu.Devices(node, 1+w.IntN(3), w.device)
	pool := []*resourcev1.ResourceSlice{first}
	another := func(suffix string, devices int) *resourcev1.ResourceSlice {
		slice := tu.Devices(node, devices, w.device, func(d *resourcev1.Device) { d.Name += suffix })
		slice.Name += suffix
		pool = append(pool, slice)
		return slice
	}
	switch w.IntN(16) {
	case 0:
		first.Spec.NodeName, first.Spec.NodeSelector = nil, tu.NodesWith(v1.LabelTopologyZone, pick(w, zones...))
	case 1:
		first.Spec.NodeName, first.Spec.AllNodes = nil, new(true)
	case 2:
		first.Spec.NodeName, first.Spec.PerDeviceNodeSelection = nil, new(true)
		for i := range first.Spec.Devices {
			first.Spec.Devices[i].NodeName = new(w.nodeName())
		}
	case 3, 4, 5, 6:
		another("-far", 2).Spec.NodeName = new(w.nodeName())
	}
	if w.oneIn(3) {
		counters := func(n string) map[string]resourcev1.Counter {
			return map[string]resourcev1.Counter{"cores": {Value: resource.MustParse(n)}}
		}
		for _, slice := range pool {
			for i := range slice.Spec.Devices {
				slice.Spec.Devices[i].ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: "chip", Counters: counters(pick(w, "1", "2"))}}
			}
		}
		another("-counters", 0).Spec.SharedCounters = []resourcev1.CounterSet{{Name: "chip", Counters: counters("3")}}
	}
	objects := make([]snapshot.Object, len(pool))
	for i, slice := range pool {
		slice.Spec.Pool.Generation, slice.Spec.Pool.ResourceSliceCount = int64(w.version), int64(len(pool))
		objects[i] = slice
	}
	return objects
}
