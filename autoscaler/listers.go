package autoscaler

import fwk "k8s.io/kube-scheduler/framework"

// NodeInfos lists the nodes for the scheduler, as the autoscaler's own type.
func (s *ClusterSnapshot) NodeInfos() fwk.NodeInfoLister { return nodeLister{s} }

type nodeLister struct{ snapshot *ClusterSnapshot }

func (l nodeLister) Get(name string) (fwk.NodeInfo, error) {
	info, err := l.snapshot.GetNodeInfo(name)
	if err != nil {
		return nil, err
	}
	return info, nil
}

func (l nodeLister) List() ([]fwk.NodeInfo, error) { return l.having(nil), nil }

func (l nodeLister) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) {
	return l.having(fwk.NodeInfo.GetPodsWithAffinity), nil
}

func (l nodeLister) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return l.having(fwk.NodeInfo.GetPodsWithRequiredAntiAffinity), nil
}

func (l nodeLister) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	return l.having(fwk.NodeInfo.GetPodsWithRequiredNonHostScopedAntiAffinity), nil
}

// having returns the nodes that have such pods, or all nodes for nil.
func (l nodeLister) having(pods func(fwk.NodeInfo) []fwk.PodInfo) (list []fwk.NodeInfo) {
	for _, info := range l.snapshot.nodeInfos() {
		if pods == nil || len(pods(info)) > 0 {
			list = append(list, info)
		}
	}
	return list
}

// StorageInfos tells which volume claims are in use.
func (s *ClusterSnapshot) StorageInfos() fwk.StorageInfoLister { return s.engine.StorageInfos() }

// CSINodes lists the CSINodes.
func (s *ClusterSnapshot) CSINodes() fwk.CSINodeLister { return s.engine.CSINodes() }

// ResourceClaims lists the claims and the devices that they hold.
func (s *ClusterSnapshot) ResourceClaims() fwk.ResourceClaimTracker { return s.engine.ResourceClaims() }

// ResourceSlices lists the slices, with DeviceTaintRules applied.
func (s *ClusterSnapshot) ResourceSlices() fwk.ResourceSliceLister { return s.engine.ResourceSlices() }

// DeviceClasses lists the device classes.
func (s *ClusterSnapshot) DeviceClasses() fwk.DeviceClassLister { return s.engine.DeviceClasses() }

// DeviceClassResolver maps extended resources to the classes that back them.
func (s *ClusterSnapshot) DeviceClassResolver() fwk.DeviceClassResolver {
	return s.engine.DeviceClassResolver()
}

// PodGroups finds nothing: the autoscaler gives its snapshot no pod groups.
func (s *ClusterSnapshot) PodGroups() fwk.PodGroupLister { return s.engine.PodGroups() }

// PodGroupStates finds nothing, like PodGroups.
func (s *ClusterSnapshot) PodGroupStates() fwk.PodGroupStateLister { return s.engine.PodGroupStates() }

// CompositePodGroups finds nothing, like PodGroups.
func (s *ClusterSnapshot) CompositePodGroups() fwk.CompositePodGroupLister {
	return s.engine.CompositePodGroups()
}

// CompositePodGroupStates finds nothing, like PodGroups.
func (s *ClusterSnapshot) CompositePodGroupStates() fwk.CompositePodGroupStateLister {
	return s.engine.CompositePodGroupStates()
}
