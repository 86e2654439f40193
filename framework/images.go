package framework

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// images is the shortcut for ImageLocality: a node reports only the images that
// the pod can ask for, and if no node has any, one node stands for all.
type images struct {
	f      *Framework
	lister *excerptLister
	plugin fwk.ScorePlugin
	wanted map[string]*fwk.ImageStateSummary
	node   imageNode
}

type imageNode struct {
	fwk.NodeInfo
	states map[string]*fwk.ImageStateSummary
}

func (n *imageNode) GetImageStates() map[string]*fwk.ImageStateSummary { return n.states }

func newImages(f *Framework, h *handle) *images {
	i := &images{f: f, lister: newExcerptLister(f), wanted: map[string]*fwk.ImageStateSummary{}}
	i.node.states = map[string]*fwk.ImageStateSummary{}
	h.lister = i.lister
	return i
}

func (i *images) attach(pl *plugin) {
	i.plugin = pl.instance.(fwk.ScorePlugin)
	pl.uniform, pl.score = i.prepare, i.score
}

// prepare finds the pod's images that some node has, and reports if none.
func (i *images) prepare(c *Cycle) (none bool) {
	// The plugin asks for the list only to count it.
	i.lister.list = slices.Grow(i.lister.list[:0], i.f.nodes.Len())[:i.f.nodes.Len()]
	clear(i.wanted)
	want := func(image string) {
		for _, name := range [...]string{image, image + ":latest"} {
			if n := i.f.nodes.NodesWithImage(name); n > 0 {
				i.wanted[name] = &fwk.ImageStateSummary{NumNodes: n}
			}
		}
	}
	spec := &c.pod.Spec
	for _, containers := range [...][]v1.Container{spec.InitContainers, spec.Containers} {
		for n := range containers {
			want(containers[n].Image)
		}
	}
	for n := range spec.Volumes {
		if image := spec.Volumes[n].Image; image != nil {
			want(image.Reference)
		}
	}
	return len(i.wanted) == 0
}

func (i *images) score(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	i.node.NodeInfo = node
	clear(i.node.states)
	images := node.Node().Status.Images
	for name, summary := range i.wanted {
		if n := slices.IndexFunc(images, func(image v1.ContainerImage) bool { return slices.Contains(image.Names, name) }); n >= 0 {
			summary.Size = images[n].SizeBytes
			i.node.states[name] = summary
		}
	}
	return i.plugin.Score(ctx, state, pod, &i.node)
}
