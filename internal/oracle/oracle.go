// Package oracle runs kube-scheduler itself on a list of objects: its event
// handlers, cache, snapshot, queue, DRA manager, slice tracker and framework.
// It imports nothing of whatif. Its tests compare whatif's answers with these.
package oracle

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// Scheduler is a kube-scheduler that has just started and has seen a cluster.
type Scheduler struct {
	// Framework is that of the first profile.
	Framework framework.Framework

	ctx      context.Context //nolint:containedctx // it is the scheduler's lifetime
	real     *scheduler.Scheduler
	profile  *config.KubeSchedulerProfile
	client   *fake.Clientset
	feed     feed
	snapshot *schedulercache.Snapshot
}

// New returns a scheduler of objects, which lives until ctx ends.
func New(ctx context.Context, c *config.KubeSchedulerConfiguration, objects []runtime.Object, options ...scheduler.Option) (*Scheduler, error) {
	s := &Scheduler{ctx: klog.NewContext(ctx, klog.Logger{}), profile: &c.Profiles[0], client: &fake.Clientset{}}
	s.client.AddReactor("update", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return true, action.(clienttesting.UpdateAction).GetObject(), nil
	})
	s.feed = newFeed(s.client)
	s.snapshot = schedulercache.NewEmptySnapshot()
	var err error
	s.real, err = scheduler.New(s.ctx, s.client, s.feed.factory, nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} },
		append([]scheduler.Option{
			scheduler.WithProfiles(c.Profiles...), scheduler.WithNodeInfoSnapshot(s.snapshot),
			scheduler.WithPercentageOfNodesToScore(c.PercentageOfNodesToScore), scheduler.WithParallelism(1),
		}, options...)...)
	if err != nil {
		return nil, err
	}
	s.Framework = s.real.Profiles[s.profile.SchedulerName]
	if err := s.feed.send(objects); err != nil {
		return nil, err
	}
	return s, s.real.Cache.UpdateSnapshot(klog.Logger{}, s.snapshot)
}

// Listers is what the scheduler's framework reads besides informers.
type Listers interface {
	fwk.MutableSnapshotSharedLister
	fwk.SharedDRAManager
	fwk.CSIManager
	fwk.PodGroupManager
}

// Reading returns a scheduler whose framework reads listers instead of the
// scheduler's own cache. Only its Evaluate may be used.
func (s *Scheduler) Reading(listers Listers) (_ *Scheduler, err error) {
	other := *s
	other.Framework, err = frameworkruntime.NewFramework(s.ctx, plugins.NewInTreeRegistry(), s.profile,
		frameworkruntime.WithClientSet(s.client), frameworkruntime.WithInformerFactory(s.feed.factory),
		frameworkruntime.WithPodNominator(s.real.SchedulingQueue), frameworkruntime.WithParallelism(1),
		frameworkruntime.WithSnapshotSharedLister(listers), frameworkruntime.WithMutableSnapshotLister(listers),
		frameworkruntime.WithSharedDRAManager(listers), frameworkruntime.WithSharedCSIManager(listers),
		frameworkruntime.WithPodGroupManager(listers))
	return &other, err
}

// plugin returns the profile's plugin of type T, or nil.
func plugin[T fwk.Plugin](s *Scheduler) (found T) {
	for _, candidate := range s.Framework.EnqueueExtensions() {
		if p, ok := candidate.(T); ok {
			return p
		}
	}
	return found
}
