package autoscaler

import (
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/features"
)

// sources are the informers of what plugins read and SetClusterState is not given.
type sources struct {
	always   []cache.SharedIndexInformer
	csiNodes cache.SharedIndexInformer
}

func newSources(factory informers.SharedInformerFactory, taintRules bool) sources {
	core, apps, storage := factory.Core().V1(), factory.Apps().V1(), factory.Storage().V1()
	s := sources{csiNodes: storage.CSINodes().Informer(), always: []cache.SharedIndexInformer{
		core.Namespaces().Informer(),
		core.Services().Informer(),
		core.ReplicationControllers().Informer(),
		apps.ReplicaSets().Informer(),
		apps.StatefulSets().Informer(),
		core.PersistentVolumes().Informer(),
		core.PersistentVolumeClaims().Informer(),
		storage.StorageClasses().Informer(),
		storage.CSIDrivers().Informer(),
		storage.CSIStorageCapacities().Informer(),
		storage.VolumeAttachments().Informer(),
	}}
	if taintRules && utilfeature.DefaultFeatureGate.Enabled(features.DRADeviceTaintRules) {
		s.always = append(s.always, factory.Resource().V1().DeviceTaintRules().Informer())
	}
	return s
}

func cached(informers ...cache.SharedIndexInformer) (objects []runtime.Object) {
	for _, informer := range informers {
		for _, object := range informer.GetStore().List() {
			objects = append(objects, object.(runtime.Object))
		}
	}
	return objects
}
