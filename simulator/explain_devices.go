package simulator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/dra"
	"github.com/kube-whatif/whatif/snapshot"
)

// A deviceAnnotator takes stock, for each of a pod's requests, of the devices
// that a node can reach. The allocator says only that it found no allocation.
type deviceAnnotator struct {
	snapshot  *snapshot.Snapshot
	allocated []*resourcev1.ResourceClaim
	requests  []*deviceRequest
	rules     []*resourcev1.DeviceTaintRule
	holders   map[structured.DeviceID]string // of whole devices
	programs  *cel.Cache
}

type deviceRequest struct {
	title       string
	count       int64 // or 0 for all that match
	selectors   []resourcev1.DeviceSelector
	tolerations []resourcev1.DeviceToleration
	adminAccess bool
	constrained bool             // more than being free decides
	bySlice     map[string]stock // for slices that many nodes reach
}

// A stock is the devices that match a request, by what stands in the way.
type stock struct {
	free    int64
	holders []string
	taints  []string
}

func (s *stock) add(other stock) {
	s.free += other.free
	s.holders = append(s.holders, other.holders...)
	s.taints = append(s.taints, other.taints...)
}

func newDeviceAnnotator(a *annotator) *deviceAnnotator {
	d := &deviceAnnotator{
		snapshot: a.snapshot,
		rules:    snapshot.List[*resourcev1.DeviceTaintRule](a.snapshot),
		holders:  map[structured.DeviceID]string{},
		programs: cel.NewCache(resourcev1.DeviceSelectorsMaxSize*resourcev1.DeviceRequestsMaxSize, cel.Features{
			EnableConsumableCapacity: a.features.EnableDRAConsumableCapacity,
			EnableListTypeAttributes: a.features.EnableDRAListTypeAttributes,
		}),
	}
	for _, claim := range snapshot.List[*resourcev1.ResourceClaim](a.snapshot) {
		d.noteHolder(claim)
	}
	for i := range a.pod.Spec.ResourceClaims {
		name, _, _ := resourceclaim.Name(a.pod, &a.pod.Spec.ResourceClaims[i]) // the plugin reports a missing claim
		if claim, ok := snapshot.Get[*resourcev1.ResourceClaim](a.snapshot, a.pod.Namespace, ptr.Deref(name, "")); ok {
			d.noteClaim(claim)
		}
	}
	requested := resourcehelper.PodRequests(a.pod, resourcehelper.PodResourcesOptions{})
	for _, name := range slices.Sorted(maps.Keys(requested)) {
		if class, count := a.snapshot.DeviceClassResolver().GetDeviceClass(name), requested[name]; class != nil && !count.IsZero() {
			d.noteRequest(class.Name, deviceRequest{title: "resource " + string(name), count: count.Value()})
		}
	}
	return d
}

func (d *deviceAnnotator) noteHolder(claim *resourcev1.ResourceClaim) {
	if claim.Status.Allocation == nil {
		return
	}
	holder := claim.Namespace + "/" + claim.Name
	if users := claim.Status.ReservedFor; len(users) > 0 {
		holder = claim.Namespace + "/" + users[0].Name
	}
	for _, result := range claim.Status.Allocation.Devices.Results {
		if !ptr.Deref(result.AdminAccess, false) && result.ShareID == nil {
			d.holders[structured.MakeDeviceID(result.Driver, result.Pool, result.Device)] = holder
		}
	}
}

func (d *deviceAnnotator) noteClaim(claim *resourcev1.ResourceClaim) {
	if claim.Status.Allocation != nil {
		d.allocated = append(d.allocated, claim)
		return
	}
	constrained := len(claim.Spec.Devices.Constraints) > 0
	for _, request := range claim.Spec.Devices.Requests {
		title := fmt.Sprintf("request %s of claim %s", request.Name, claim.Name)
		if r := request.Exactly; r != nil {
			d.noteRequest(r.DeviceClassName, deviceRequest{
				title: title, count: r.Count, selectors: r.Selectors, tolerations: r.Tolerations,
				adminAccess: ptr.Deref(r.AdminAccess, false), constrained: constrained || r.Capacity != nil,
			})
		}
		for _, r := range request.FirstAvailable {
			d.noteRequest(r.DeviceClassName, deviceRequest{
				title: "choice " + r.Name + " in " + title, count: r.Count, selectors: r.Selectors, tolerations: r.Tolerations,
				constrained: constrained || r.Capacity != nil,
			})
		}
	}
}

func (d *deviceAnnotator) noteRequest(className string, request deviceRequest) {
	if class, ok := snapshot.Get[*resourcev1.DeviceClass](d.snapshot, "", className); ok {
		request.selectors, request.bySlice = slices.Concat(class.Spec.Selectors, request.selectors), map[string]stock{}
		d.requests = append(d.requests, &request)
	}
}

func (d *deviceAnnotator) details(ctx context.Context, node *v1.Node) (details []string) {
	for _, claim := range d.allocated {
		for _, want := range unmet(claim.Status.Allocation.NodeSelector, node) {
			details = append(details, fmt.Sprintf("claim %s is already allocated, and %s", claim.Name, want))
		}
	}
	if len(details) > 0 {
		return details
	}
	// Requests that cannot be met alone are the cause. Only if there is none do
	// the others matter: they compete, or have further conditions.
	var met []string
	for _, request := range d.requests {
		switch stock := d.stockAt(ctx, request, node); {
		case stock.free < max(request.count, 1) || request.count == 0 && len(stock.holders)+len(stock.taints) > 0:
			details = append(details, request.describe(stock))
		case request.constrained || len(d.requests) == 1:
			met = append(met, request.describe(stock)+", but constraints, capacity or shared counters rule them out")
		default:
			met = append(met, request.describe(stock))
		}
	}
	if len(details) == 0 {
		return met
	}
	return details
}

func (r *deviceRequest) describe(s stock) string {
	need := "all that match"
	if r.count > 0 {
		need = fmt.Sprint(r.count)
	}
	matching := s.free + int64(len(s.holders)+len(s.taints))
	if matching == 0 {
		return fmt.Sprintf("%s needs %s, and no device matches", r.title, need)
	}
	parts := []string{fmt.Sprintf("%s needs %s, and finds %d of %d free", r.title, need, s.free, matching)}
	if len(s.holders) > 0 {
		parts = append(parts, fmt.Sprintf("%d held by %s", len(s.holders), nameSome(s.holders)))
	}
	if len(s.taints) > 0 {
		parts = append(parts, fmt.Sprintf("%d tainted by %s", len(s.taints), nameSome(s.taints)))
	}
	return strings.Join(parts, "; ")
}

func (d *deviceAnnotator) stockAt(ctx context.Context, request *deviceRequest, node *v1.Node) (total stock) {
	type pool struct{ driver, name string }
	visible, newest := d.snapshot.DRA().View(node.Name).Slices, map[pool]int64{}
	for _, slice := range visible {
		p := pool{slice.Spec.Driver, slice.Spec.Pool.Name}
		newest[p] = max(newest[p], slice.Spec.Pool.Generation)
	}
	serves := func(name *string, selector *v1.NodeSelector) bool {
		return ptr.Deref(name, node.Name) == node.Name && reaches(selector, node)
	}
	for _, slice := range visible {
		spec := &slice.Spec
		if spec.Pool.Generation < newest[pool{spec.Driver, spec.Pool.Name}] || !serves(spec.NodeName, spec.NodeSelector) {
			continue
		}
		part, known := request.bySlice[slice.Name]
		for i := 0; !known && i < len(spec.Devices); i++ {
			if device := &spec.Devices[i]; serves(device.NodeName, device.NodeSelector) && d.matches(ctx, request, spec.Driver, device) {
				part.add(d.stockOf(request, slice, device))
			}
		}
		if !ptr.Deref(spec.PerDeviceNodeSelection, false) {
			request.bySlice[slice.Name] = part
		}
		total.add(part)
	}
	return total
}

func (d *deviceAnnotator) matches(ctx context.Context, request *deviceRequest, driver string, device *resourcev1.Device) bool {
	input := cel.Device{Driver: driver, AllowMultipleAllocations: device.AllowMultipleAllocations, Attributes: device.Attributes, Capacity: device.Capacity}
	for _, selector := range request.selectors {
		if selector.CEL == nil {
			continue
		}
		program := d.programs.GetOrCompile(selector.CEL.Expression)
		if program.Error != nil {
			return false
		}
		if ok, _, err := program.DeviceMatches(ctx, input); !ok || err != nil {
			return false
		}
	}
	return true
}

func (d *deviceAnnotator) stockOf(request *deviceRequest, slice *resourcev1.ResourceSlice, device *resourcev1.Device) stock {
	if holder, held := d.holders[structured.MakeDeviceID(slice.Spec.Driver, slice.Spec.Pool.Name, device.Name)]; held && !request.adminAccess {
		return stock{holders: []string{holder}}
	}
	for _, taint := range device.Taints {
		if taint.Effect != resourcev1.DeviceTaintEffectNoSchedule && taint.Effect != resourcev1.DeviceTaintEffectNoExecute ||
			slices.ContainsFunc(request.tolerations, func(t resourcev1.DeviceToleration) bool { return resourceclaim.ToleratesTaint(t, taint) }) {
			continue
		}
		source := "the driver"
		for _, rule := range d.rules {
			if given := rule.Spec.Taint; given.Key == taint.Key && given.Value == taint.Value && given.Effect == taint.Effect && dra.Selects(rule, slice, device.Name) {
				source = "DeviceTaintRule " + rule.Name
			}
		}
		text := v1.Taint{Key: taint.Key, Value: taint.Value, Effect: v1.TaintEffect(taint.Effect)}
		return stock{taints: []string{fmt.Sprintf("%s (%s)", source, text.ToString())}}
	}
	return stock{free: 1}
}
