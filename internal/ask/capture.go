package ask

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/nodegroup"
)

// Capture writes the cluster to a file, and returns the number of objects.
func Capture(ctx context.Context, in Inputs, path string) (int, error) {
	if err := in.prepare(); err != nil {
		return 0, err
	}
	cluster, err := in.readCluster(ctx)
	if err != nil {
		return 0, err
	}
	for _, warning := range cluster.Warnings {
		in.Warn(warning)
	}
	objects := slices.Concat(cluster.Objects, convert(cluster.Groups, func(g *nodegroup.NodeGroup) runtime.Object { return g }))
	in.Progress("writing objects", len(objects), 0)
	return len(objects), manifest.WriteCapture(ctx, path, objects)
}
