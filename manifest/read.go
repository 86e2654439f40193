package manifest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/nodegroup"
)

// ReadCluster reads the objects of a cluster from dumps, captures or files written by
// hand. Kinds that cannot change an answer and fields that this release does not know
// are skipped. Objects come back defaulted and trimmed, sorted by kind, namespace and name.
func ReadCluster(ctx context.Context, paths []string, opts ...Option) (*Set, error) {
	return readFiles(ctx, paths, newDecoder(asCluster, opts))
}

// ReadWorkloads reads files as kubectl apply -f does: an unknown field is an error.
// Objects come back in the files' order, neither defaulted nor trimmed, unless
// converting an older API version took its defaults. Kinds that are not known and may
// make pods are named in the warnings. Input with no workload and no node is [ErrNoWorkload].
func ReadWorkloads(ctx context.Context, paths []string, opts ...Option) (*Set, error) {
	set, err := readFiles(ctx, paths, newDecoder(asWorkloads, opts))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(set.Objects, isWorkloadOrNode) {
		err := fmt.Errorf("%w in %s", ErrNoWorkload, describePaths(paths))
		if len(set.Warnings) > 0 {
			err = fmt.Errorf("%w: %s", err, strings.Join(set.Warnings, "; "))
		}
		return nil, err
	}
	return set, nil
}

func isWorkloadOrNode(object runtime.Object) bool {
	switch o := object.(type) {
	case *v1.Pod, *v1.Node, *batchv1.CronJob:
		return true
	case store.Object:
		return podtemplate.Of(o) != nil
	}
	return false
}

// ReadGroups reads node groups, in the files' order. An unknown field, an object of
// another kind and two different groups of one name are errors. The templates of Cluster
// Autoscaler's debugging snapshot are read by [ReadCluster].
func ReadGroups(ctx context.Context, paths []string, opts ...Option) ([]*nodegroup.NodeGroup, error) {
	set, err := readFiles(ctx, paths, newDecoder(asGroups, opts))
	if err != nil {
		return nil, err
	}
	if len(set.Groups) == 0 {
		return nil, fmt.Errorf("no NodeGroup in %s", describePaths(paths))
	}
	return set.Groups, nil
}

func describePaths(paths []string) string {
	names := slices.Clone(paths)
	if at := slices.Index(names, "-"); at >= 0 {
		names[at] = stdinName
	}
	return strings.Join(names, ", ")
}

func readFiles(ctx context.Context, paths []string, d *decoder) (*Set, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file to read")
	}
	if at := slices.Index(paths, "-"); at >= 0 && slices.Contains(paths[at+1:], "-") {
		return nil, errors.New("standard input can be read only once")
	}
	results, err := decodeFiles(ctx, paths, d)
	if err != nil {
		return nil, err
	}
	return newSet(d.role, results)
}
