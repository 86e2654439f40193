package workload

import (
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	"k8s.io/klog/v2"
	evaluators "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/kube-whatif/whatif/snapshot"
)

// ledger tracks the use of a namespace's ResourceQuotas by pods, volume claims
// and device claims. A nil ledger has no quotas, and allows everything.
type ledger struct {
	quotas                 []v1.ResourceQuota
	pods, volumes, devices quota.Evaluator
	// costs has an entry for each object charged so far. Replicas are charged as
	// their blueprint's objects, so the real check runs once for all that fit.
	costs map[snapshot.Object]cost
}

type cost struct {
	byQuota []v1.ResourceList
	refusal error // final, since use only grows
}

// settledClock tells the quota code that every grace period has run out.
type settledClock struct{ clock.RealClock }

func (settledClock) Now() time.Time { return created.Time }

// newLedger counts what the snapshot holds, in O(objects in the namespace).
func newLedger(snap *snapshot.Snapshot, namespace string) (*ledger, error) {
	var l *ledger
	quotas := snapshot.ListIn[*v1.ResourceQuota](snap, namespace)
	if len(quotas) == 0 {
		return l, nil
	}

	pods := snapshot.ListIn[*v1.Pod](snap, namespace)
	podIndex := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	fill(podIndex, pods...)
	classes := extendedresourcecache.NewExtendedResourceCache(klog.Logger{})
	for _, class := range snapshot.List[*resourcev1.DeviceClass](snap) {
		classes.OnAdd(class, false)
	}
	noRivals := func(string, types.UID) ([]*resourcev1.ResourceClaim, error) { return nil, nil }
	l = &ledger{
		pods:    evaluators.NewPodEvaluator(nil, settledClock{}),
		volumes: evaluators.NewPersistentVolumeClaimEvaluator(nil),
		devices: evaluators.NewResourceClaimEvaluator(nil, classes, corelisters.NewPodLister(podIndex), noRivals),
		costs:   map[snapshot.Object]cost{},
	}
	for _, q := range quotas {
		counted := v1.ResourceQuota{ObjectMeta: q.ObjectMeta, Spec: q.Spec}
		counted.Status = v1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: v1.ResourceList{}}
		for name := range q.Spec.Hard {
			counted.Status.Used[name] = resource.Quantity{}
		}
		l.quotas = append(l.quotas, counted)
	}
	return l, errors.Join(
		count(l, quota.Add, pods...),
		count(l, quota.Add, snapshot.ListIn[*v1.PersistentVolumeClaim](snap, namespace)...),
		count(l, quota.Add, snapshot.ListIn[*resourcev1.ResourceClaim](snap, namespace)...),
	)
}

// count adds objects to the use of the quotas that cover them, or subtracts them.
func count[T snapshot.Object](l *ledger, op func(used, usage v1.ResourceList) v1.ResourceList, objects ...T) error {
	for _, object := range objects {
		evaluator := l.evaluator(object)
		usage, err := evaluator.Usage(object)
		if err != nil {
			return fmt.Errorf("count %s against quota: %w", refOf(object), err)
		}
		for i := range l.quotas {
			q := &l.quotas[i]
			covered, err := evaluator.Matches(q, object)
			if err != nil {
				return fmt.Errorf("%s: %w", refOf(q), err)
			}
			if covered {
				q.Status.Used = op(q.Status.Used, quota.Mask(usage, quota.ResourceNames(q.Status.Hard)))
			}
		}
	}
	return nil
}

func (l *ledger) evaluator(object snapshot.Object) quota.Evaluator {
	switch object.(type) {
	case *v1.Pod:
		return l.pods
	case *v1.PersistentVolumeClaim:
		return l.volumes
	default:
		return l.devices
	}
}

// without returns a ledger in which a pod is gone.
func (l *ledger) without(pod *v1.Pod) (*ledger, error) {
	if l == nil {
		return l, nil
	}
	rest := *l
	rest.quotas, rest.costs = slices.Clone(l.quotas), map[snapshot.Object]cost{}
	return &rest, count(&rest, quota.Subtract, pod)
}

// charge counts one more object like this one, or says why quota refuses it.
func (l *ledger) charge(like snapshot.Object) error {
	if l == nil {
		return nil
	}
	c, known := l.costs[like]
	if c.refusal != nil {
		return c.refusal
	}
	if known && l.affords(c) {
		l.spend(c)
		return nil
	}

	after, err := resourcequota.CheckRequest(l.quotas, createRequest(like, kindOf(like)), l.evaluator(like), nil)
	if err != nil {
		l.costs[like] = cost{refusal: errors.New(reason(err))}
		return l.costs[like].refusal
	}
	c = cost{}
	for i := range after {
		c.byQuota = append(c.byQuota, quota.RemoveZeros(quota.Subtract(after[i].Status.Used, l.quotas[i].Status.Used)))
	}
	l.costs[like], l.quotas = c, after
	return nil
}

func (l *ledger) affords(c cost) bool {
	for i, amounts := range c.byQuota {
		status := &l.quotas[i].Status
		for name, amount := range amounts {
			if total := sum(status.Used[name], amount); total.Cmp(status.Hard[name]) > 0 {
				return false
			}
		}
	}
	return true
}

func (l *ledger) spend(c cost) {
	for i, amounts := range c.byQuota {
		used := l.quotas[i].Status.Used
		for name, amount := range amounts {
			used[name] = sum(used[name], amount)
		}
	}
}

func sum(a, b resource.Quantity) resource.Quantity {
	a = a.DeepCopy()
	a.Add(b)
	return a
}
