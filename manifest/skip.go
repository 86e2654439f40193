package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-whatif/whatif/nodegroup"
)

// skipCollectionError reports whether f is where a support bundle records what it could not
// collect, and warns if that is a kind that matters.
func (d *decoder) skipCollectionError(r *result, f *file, data []byte) bool {
	name, ok := strings.CutSuffix(f.name, "-errors.json")
	if !ok || d.role != asCluster || !f.found || nameIn(data) != "" {
		return false
	}
	if k := newFile(name, true).kind; k != nil {
		r.warn(f, "the bundle may lack %s: %s", k.resource, excerpt(data))
	}
	return true
}

func (d *decoder) reads(k *kind) bool {
	isGroup := k.Group == nodegroup.GroupVersion.Group
	switch d.role {
	case asWorkloads:
		return !isGroup
	case asGroups:
		return isGroup
	default:
		return isGroup || k.held != nil
	}
}

// skipOrRefuse returns an error for an object whose kind is not read in this role, unless it is safe to leave out.
func (d *decoder) skipOrRefuse(r *result, f *file, gvk schema.GroupVersionKind, data []byte) error {
	var problem error
	switch known := kinds().byName[gvk.Kind]; {
	case d.role == asGroups:
		problem = fmt.Errorf("want kind NodeGroup and apiVersion %s; what a node brings goes in spec.objects", nodegroup.GroupVersion)
	case isInert(gvk), d.role == asCluster && kinds().find(gvk) != nil:
		return nil
	case gvk.Group == "" && gvk.Kind == "Status":
		problem = errors.New("this is an API server's error, not its objects")
	case kinds().find(gvk) != nil:
		problem = errors.New("a node group cannot be applied to a cluster")
	case !kinds().scheme.IsGroupRegistered(gvk.Group):
		if d.role == asWorkloads {
			r.warn(f, "%s %s is not simulated: any pods that it makes are left out", gvk.GroupVersion(), gvk.Kind)
		}
		return nil
	case known != nil:
		problem = fmt.Errorf("apiVersion: want %s, not %s", known.GroupVersion(), gvk.GroupVersion())
	case d.role == asWorkloads || nameIn(data) == "" && !f.isForeign():
		problem = fmt.Errorf("kind: %s has no such kind", gvk.GroupVersion())
	default: // perhaps from a newer server
		r.warn(f, "%s %s is not known, and is left out", gvk.GroupVersion(), gvk.Kind)
		return nil
	}
	return describe(gvk.Kind, data, problem)
}

// inertKinds are the kinds that people apply and that make no pods, by API group. A group with none listed has only such kinds.
var inertKinds = map[string][]string{
	"":                             {"ConfigMap", "Secret", "ServiceAccount", "Endpoints", "Event", "PodTemplate", "ComponentStatus", "Binding", "APIResourceList", "APIGroup", "APIGroupList"},
	"apps":                         {"ControllerRevision"},
	"extensions":                   {"Ingress", "NetworkPolicy", "PodSecurityPolicy"},
	"policy":                       {"PodSecurityPolicy"},
	"resource.k8s.io":              {"ResourcePoolStatusRequest"},
	"scheduling.k8s.io":            {"Workload"},
	"storage.k8s.io":               {"VolumeAttributesClass"},
	"monitoring.coreos.com":        {"ServiceMonitor", "PodMonitor", "PrometheusRule", "Probe", "ScrapeConfig", "AlertmanagerConfig"},
	"admissionregistration.k8s.io": nil,
	"apiextensions.k8s.io":         nil,
	"apiregistration.k8s.io":       nil,
	"autoscaling":                  nil,
	"cert-manager.io":              nil,
	"certificates.k8s.io":          nil,
	"coordination.k8s.io":          nil,
	"discovery.k8s.io":             nil,
	"events.k8s.io":                nil,
	"flowcontrol.apiserver.k8s.io": nil,
	"gateway.networking.k8s.io":    nil,
	"networking.istio.io":          nil,
	"networking.k8s.io":            nil,
	"rbac.authorization.k8s.io":    nil,
	"security.istio.io":            nil,
}

func isInert(gvk schema.GroupVersionKind) bool {
	listed, ok := inertKinds[gvk.Group]
	return ok && (listed == nil || slices.Contains(listed, gvk.Kind))
}
