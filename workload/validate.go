package workload

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	declarative "k8s.io/apimachinery/pkg/api/validate"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	serverfeatures "k8s.io/apiserver/pkg/features"
	"k8s.io/component-base/featuregate"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/apps"
	appsvalidation "k8s.io/kubernetes/pkg/apis/apps/validation"
	"k8s.io/kubernetes/pkg/apis/batch"
	batchvalidation "k8s.io/kubernetes/pkg/apis/batch/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	nodevalidation "k8s.io/kubernetes/pkg/apis/node/validation"
	"k8s.io/kubernetes/pkg/apis/policy"
	policyvalidation "k8s.io/kubernetes/pkg/apis/policy/validation"
	resourcevalidation "k8s.io/kubernetes/pkg/apis/resource/validation"
	schedulingvalidation "k8s.io/kubernetes/pkg/apis/scheduling/validation"
	storagevalidation "k8s.io/kubernetes/pkg/apis/storage/validation"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/snapshot"
)

// validate checks a defaulted object as the API server does on creation, and
// leaves it as the server would return it.
func validate(ctx context.Context, object snapshot.Object) error {
	if err := checkGates(object); err != nil {
		return err
	}
	if object.GetName() == "" {
		return invalid(field.ErrorList{field.Required(field.NewPath("metadata", "name"), "")})
	}
	if err := validateByKind(object); err != nil {
		return err
	}
	options := map[string]bool{}
	for _, gate := range declarativeGates {
		options[string(gate)] = enabled(gate)
	}
	errs := scheme().Validate(ctx, options, object)
	return invalid(declarative.FilterEnforcedDeclarativeErrors(ctx, errs, enabled(serverfeatures.DeclarativeValidationBeta)))
}

// declarativeGates are those that the generated validation asks about.
var declarativeGates = []featuregate.Feature{
	features.CompositePodGroup, features.DRAPartitionableDevicesType, features.InPlacePodVerticalScalingSchedulerPreemption,
	features.PodGroupPreemptionPolicy, features.TopologyAwareWorkloadScheduling, features.WorkloadWithJob,
}

func invalid(errs field.ErrorList) error {
	// Clusters allow privileged containers. Validation learns that from a process-wide
	// setting, which is not a library's to change.
	errs = errs.Filter(func(err error) bool { return strings.HasSuffix(err.Error(), "disallowed by cluster policy") })
	if len(errs) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrInvalid, errs.ToAggregate())
}

func check[T any](object runtime.Object, rules func(*T) field.ErrorList) error {
	return asInternal(object, func(internal *T) error { return invalid(rules(internal)) })
}

func validateByKind(object runtime.Object) error {
	switch object.(type) {
	case *v1.Pod:
		return check(object, validatePod)
	case *appsv1.Deployment:
		return check(object, func(d *apps.Deployment) field.ErrorList {
			return appsvalidation.ValidateDeployment(d, optionsFor(&d.Spec.Template))
		})
	case *appsv1.ReplicaSet:
		return check(object, func(rs *apps.ReplicaSet) field.ErrorList {
			return appsvalidation.ValidateReplicaSet(rs, optionsFor(&rs.Spec.Template))
		})
	case *appsv1.StatefulSet:
		return check(object, func(set *apps.StatefulSet) field.ErrorList {
			options := appsvalidation.StatefulSetValidationOptions{AllowStatefulSetRecreateStrategy: enabled(features.StatefulSetRecreateStrategy)}
			return appsvalidation.ValidateStatefulSet(set, options, optionsFor(&set.Spec.Template))
		})
	case *appsv1.DaemonSet:
		return check(object, func(ds *apps.DaemonSet) field.ErrorList {
			return appsvalidation.ValidateDaemonSet(ds, optionsFor(&ds.Spec.Template))
		})
	case *v1.ReplicationController:
		return check(object, func(rc *core.ReplicationController) field.ErrorList {
			return corevalidation.ValidateReplicationController(rc, optionsFor(rc.Spec.Template))
		})
	case *batchv1.Job:
		return check(object, func(job *batch.Job) field.ErrorList {
			options := batchvalidation.JobValidationOptions{PodValidationOptions: optionsFor(&job.Spec.Template), RequirePrefixedLabels: true}
			return batchvalidation.ValidateJobCreate(job, options)
		})
	case *batchv1.CronJob:
		return check(object, func(cron *batch.CronJob) field.ErrorList {
			cron.Spec.TimeZone = nil // checking it would depend on this machine's zone files
			return batchvalidation.ValidateCronJobCreate(cron, optionsFor(&cron.Spec.JobTemplate.Spec.Template))
		})
	case *v1.PersistentVolumeClaim:
		return check(object, func(claim *core.PersistentVolumeClaim) field.ErrorList {
			return corevalidation.ValidatePersistentVolumeClaim(claim, corevalidation.ValidationOptionsForPersistentVolumeClaim(claim, nil))
		})
	case *v1.PersistentVolume:
		return check(object, func(pv *core.PersistentVolume) field.ErrorList {
			return corevalidation.ValidatePersistentVolume(pv, corevalidation.ValidationOptionsForPersistentVolume(pv, nil))
		})
	case *policyv1.PodDisruptionBudget:
		return check(object, func(budget *policy.PodDisruptionBudget) field.ErrorList {
			return policyvalidation.ValidatePodDisruptionBudget(budget, policyvalidation.PodDisruptionBudgetValidationOptions{})
		})
	case *v1.Node:
		return check(object, corevalidation.ValidateNode)
	case *v1.Namespace:
		return check(object, corevalidation.ValidateNamespace)
	case *v1.LimitRange:
		return check(object, corevalidation.ValidateLimitRange)
	case *v1.ResourceQuota:
		return check(object, corevalidation.ValidateResourceQuota)
	case *nodev1.RuntimeClass:
		return check(object, nodevalidation.ValidateRuntimeClass)
	case *schedulingv1.PriorityClass:
		return check(object, schedulingvalidation.ValidatePriorityClass)
	case *schedulingv1beta1.PodGroup:
		return check(object, schedulingvalidation.ValidatePodGroup)
	case *storagev1.StorageClass:
		return check(object, storagevalidation.ValidateStorageClass)
	case *storagev1.CSINode:
		return check(object, storagevalidation.ValidateCSINode)
	case *resourcev1.ResourceClaim:
		return check(object, resourcevalidation.ValidateResourceClaim)
	case *resourcev1.ResourceClaimTemplate:
		return check(object, resourcevalidation.ValidateResourceClaimTemplate)
	case *resourcev1.ResourceSlice:
		return check(object, resourcevalidation.ValidateResourceSlice)
	case *resourcev1.DeviceClass:
		return check(object, resourcevalidation.ValidateDeviceClass)
	case *resourcev1.DeviceTaintRule:
		return check(object, resourcevalidation.ValidateDeviceTaintRule)
	}
	return nil
}

func optionsFor(template *core.PodTemplateSpec) corevalidation.PodValidationOptions {
	return podutil.GetValidationOptionsFromPodTemplate(template, nil)
}

// validatePod checks a pod as it will be once its pod-level resources, which are
// filled in after admission, have their defaults.
func validatePod(pod *core.Pod) field.ErrorList {
	pod = pod.DeepCopy()
	podutil.DefaultPodLevelResources(pod)
	options := podutil.GetValidationOptionsFromPodSpecAndMeta(&pod.Spec, nil, &pod.ObjectMeta, nil)
	options.ResourceIsPod = true
	return corevalidation.ValidatePodCreate(pod, options)
}
