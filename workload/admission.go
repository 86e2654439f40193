package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/helper/qos"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"

	"github.com/kube-whatif/whatif/snapshot"
)

// plugins are the API server's admission plugins that read cluster-wide objects.
type plugins struct {
	priority     *priority.Plugin
	tolerations  *defaulttolerationseconds.Plugin
	runtimeClass *runtimeclass.RuntimeClass
}

func newPlugins(snap *snapshot.Snapshot) *plugins {
	// The informers never start. They only carry the classes to the plugins.
	source := informers.NewSharedInformerFactory(nil, 0)
	priorities := source.Scheduling().V1().PriorityClasses().Informer().GetStore()
	for _, class := range schedulinghelpers.SystemPriorityClasses() { // in every cluster, though not in every dump
		scheme().Default(class)
		fill(priorities, class)
	}
	fill(priorities, snapshot.List[*schedulingv1.PriorityClass](snap)...)
	fill(source.Node().V1().RuntimeClasses().Informer().GetStore(), snapshot.List[*nodev1.RuntimeClass](snap)...)

	p := &plugins{priority.NewPlugin(), defaulttolerationseconds.NewDefaultTolerationSeconds(), runtimeclass.NewRuntimeClass()}
	p.priority.SetExternalKubeInformerFactory(source)
	p.tolerations.InspectFeatureGates(feature.DefaultFeatureGate)
	p.runtimeClass.SetExternalKubeInformerFactory(source)
	return p
}

func fill[T snapshot.Object](store cache.Store, objects ...T) {
	for _, object := range objects {
		utilruntime.Must(store.Add(object)) // fails only for an object without metadata
	}
}

// createRequest describes a request to create an object.
func createRequest(object snapshot.Object, kind schema.GroupVersionKind) admission.Attributes {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return admission.NewAttributesRecord(object, nil, kind, object.GetNamespace(), object.GetName(), resource, "", admission.Create, nil, false, nil)
}

// reason words an admission error without the object's name, so that it is the
// same for every replica.
func reason(err error) string {
	if _, why, ok := strings.Cut(err.Error(), " is forbidden: "); ok {
		return why
	}
	return err.Error()
}

// admitPod edits a named pod as admission would, or says why it would refuse it.
// Quota is left to the ledger.
func (f *Factory) admitPod(pod *v1.Pod) error {
	if name := pod.Spec.RuntimeClassName; name != nil {
		// The plugin would turn to an API server for a class that it cannot find.
		if _, ok := snapshot.Get[*nodev1.RuntimeClass](f.snap, "", *name); !ok {
			return fmt.Errorf("RuntimeClass %q not found", *name)
		}
	}
	scheme().Default(pod)
	ranges := f.namespace(pod.Namespace).limitRanges
	return asInternal(pod, func(internal *core.Pod) error {
		if err := applyLimitRanges(ranges, internal); err != nil {
			return err
		}
		ctx, request, p := context.Background(), createRequest(internal, kindOf(pod)), f.plugins() // none of them waits
		for _, plugin := range []admission.MutationInterface{p.priority, p.tolerations, p.runtimeClass} {
			if err := plugin.Admit(ctx, request, nil); err != nil {
				return err
			}
		}
		podutil.DropDisabledPodFields(internal, nil)
		podutil.DefaultPodLevelResources(internal)
		internal.Status = core.PodStatus{Phase: core.PodPending, QOSClass: qos.ComputePodQOS(internal)}
		if err := eachRange(ranges, internal, limitranger.PodValidateLimitFunc); err != nil {
			return err
		}
		return p.runtimeClass.Validate(ctx, request, nil)
	})
}

// applyLimitRanges fills in default requests and limits, which can make a pod
// invalid. Faults that it had before do not count: a trimmed template has some.
func applyLimitRanges(ranges []*v1.LimitRange, pod *core.Pod) error {
	if len(ranges) == 0 {
		return nil
	}
	before := validatePod(pod)
	if err := eachRange(ranges, pod, limitranger.PodMutateLimitFunc); err != nil {
		return err
	}
	errs := slices.DeleteFunc(validatePod(pod), func(err *field.Error) bool {
		return slices.ContainsFunc(before, func(old *field.Error) bool { return old.Field == err.Field })
	})
	if len(errs) > 0 {
		return fmt.Errorf("invalid with the defaults of the namespace's LimitRange: %w", errs.ToAggregate())
	}
	return nil
}

func eachRange[T runtime.Object](ranges []*v1.LimitRange, object T, step func(*v1.LimitRange, T) error) error {
	for _, limits := range ranges {
		if err := step(limits, object); err != nil {
			return fmt.Errorf("LimitRange %s: %w", limits.Name, err)
		}
	}
	return nil
}
