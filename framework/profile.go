package framework

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/utils/ptr"
)

// A profile is the plugins for one scheduler name, by extension point.
type profile struct {
	name       string
	percentage int32 // of nodes to score
	runtime    framework.Framework

	preEnqueue, preFilter, filter, preScore, score, reserve, permit []*plugin

	count      int // of plugins
	preemption *defaultpreemption.DefaultPreemption
	shapes     shapes
}

// newProfile lets the scheduler's runtime build the plugins and resolve their
// order and weights. It keeps each one, to call it directly: the runtime shows
// all plugins the same nodes, and its metrics cost more than most of them.
func (f *Framework) newProfile(ctx context.Context, spec *config.KubeSchedulerProfile, percentage *int32) (*profile, error) {
	p := &profile{name: spec.SchedulerName, percentage: ptr.Deref(cmp.Or(spec.PercentageOfNodesToScore, percentage), 0)}
	if spec.Plugins == nil {
		return nil, errors.New("it has no plugins")
	}
	inTree, foreign := f.newHub(true), f.newHub(false)
	built := map[string]*plugin{}
	registry := plugins.NewInTreeRegistry()
	maps.Copy(registry, f.registry)
	for name, factory := range registry {
		registry[name] = func(_ context.Context, args runtime.Object, base fwk.Handle) (fwk.Plugin, error) {
			h := &handle{Handle: base, f: f, lister: f.snapshot, dra: f.snapshot, hub: inTree, client: noServer()}
			pl := &plugin{name: name, index: len(built), foreign: f.registry[name] != nil, args: args}
			pl.build = func() (fwk.Plugin, error) { return factory(ctx, args, h) }
			attach := func(*plugin) {}
			if pl.foreign {
				h.hub = foreign
			} else {
				attach = f.adapt(name, h)
			}
			instance, err := pl.build()
			if err != nil {
				return nil, err
			}
			f.wire(pl, instance)
			attach(pl)
			built[instance.Name()] = pl
			return instance, nil
		}
	}

	// The runtime's context is over from the start, which ends its goroutine.
	over, cancel := context.WithCancel(klog.NewContext(ctx, klog.Logger{}))
	cancel()
	var err error
	p.runtime, err = frameworkruntime.NewFramework(over, registry, spec,
		frameworkruntime.WithSnapshotSharedLister(f.snapshot),
		frameworkruntime.WithMutableSnapshotLister(f.snapshot),
		frameworkruntime.WithSharedCSIManager(f.snapshot),
		frameworkruntime.WithPodGroupManager(f.snapshot),
		frameworkruntime.WithPodNominator(queue{f}),
		frameworkruntime.WithPodActivator(queue{f}),
		frameworkruntime.WithEventRecorder(&events.FakeRecorder{}),
		frameworkruntime.WithWaitingPods(frameworkruntime.NewWaitingPodsMap()),
		frameworkruntime.WithPodsInPreBind(frameworkruntime.NewPodsInPreBindMap()),
	)
	if err != nil {
		return nil, err
	}
	if err := foreign.Err(); err != nil {
		return nil, fmt.Errorf("a plugin wants an informer, but %w", errors.Join(err, p.runtime.Close()))
	}
	p.arrange(built)
	return p, nil
}

func (p *profile) arrange(built map[string]*plugin) {
	enabled := func(set config.PluginSet) (list []*plugin) {
		for _, entry := range set.Enabled {
			list = append(list, built[entry.Name])
		}
		return list
	}
	points := p.runtime.ListPlugins()
	p.count = len(built)
	p.preEnqueue, p.preFilter, p.filter = enabled(points.PreEnqueue), enabled(points.PreFilter), enabled(points.Filter)
	p.preScore, p.score = enabled(points.PreScore), enabled(points.Score)
	p.reserve, p.permit = enabled(points.Reserve), enabled(points.Permit)
	columns := 0
	for i, pl := range p.score {
		pl.weight = int64(points.Score.Enabled[i].Weight)
		if pl.localScore = pl.localScore && columns < localScorers; pl.localScore {
			pl.column = columns
			columns++
		}
	}
	for _, pl := range enabled(points.PostFilter) {
		if preemption, ok := pl.instance.(*defaultpreemption.DefaultPreemption); ok {
			p.preemption = preemption
			preemption.MoreImportantVictim = moreImportant
		}
	}
}
