package nodes

import fwk "k8s.io/kube-scheduler/framework"

// imageInfo is a node that reports its images. How many nodes have an image is
// a fact about the cluster: stored in each Info, one new node would outdate
// them all.
type imageInfo struct {
	*Info
	table *Table
}

// WithImages returns info with image states that follow the table.
func (t *Table) WithImages(info *Info) fwk.NodeInfo {
	if len(info.Node().Status.Images) == 0 {
		return info
	}
	return imageInfo{info, t}
}

func (i imageInfo) GetImageStates() map[string]*fwk.ImageStateSummary {
	states := map[string]*fwk.ImageStateSummary{}
	for _, image := range i.Node().Status.Images {
		for _, name := range image.Names {
			if states[name] == nil {
				states[name] = &fwk.ImageStateSummary{Size: image.SizeBytes, NumNodes: i.table.NodesWithImage(name)}
			}
		}
	}
	return states
}

func (i imageInfo) Snapshot() fwk.NodeInfo { return imageInfo{i.SnapshotConcrete(), i.table} }
