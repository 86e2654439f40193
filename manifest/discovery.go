package manifest

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// offer is what a server has in one version of an API group.
type offer struct {
	schema.GroupVersion
	metav1.APIResourceList
}

// discover returns the version to list of each kind that the server has, and a
// warning for each that it has only in versions that are not known.
func (s *server) discover(ctx context.Context) (found []served, warnings []string, err error) {
	offers, err := s.offers(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, k := range kinds().held {
		var versions []string
		for _, o := range offers {
			if o.Group == k.Group && slices.ContainsFunc(o.APIResources, func(r metav1.APIResource) bool { return r.Name == k.resource }) {
				versions = append(versions, o.Version)
			}
		}
		slices.SortFunc(versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
		best := slices.IndexFunc(versions, func(v string) bool { return kinds().scheme.Recognizes(k.GroupKind().WithVersion(v)) })
		switch {
		case k.Group == "": // every server has the core kinds
			found = append(found, served{k, k.Version})
		case best >= 0:
			found = append(found, served{k, versions[best]})
		case len(versions) > 0:
			warnings = append(warnings, fmt.Sprintf("%s are left out: the server has them as %s, which is not known", served{kind: k}, printable(versions[0])))
		}
	}
	return found, warnings, nil
}

// offers asks only about the groups that are read, so that a broken aggregated API does no harm.
func (s *server) offers(ctx context.Context) ([]*offer, error) {
	var groups metav1.APIGroupList
	if err := s.client.Get().AbsPath("/apis").Do(ctx).Into(&groups); err != nil {
		return nil, err
	}
	var offers []*offer
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(maxRequests)
	for _, group := range groups.Groups {
		if !slices.ContainsFunc(kinds().held, func(k *kind) bool { return k.Group == group.Name }) {
			continue
		}
		for _, v := range group.Versions {
			o := &offer{GroupVersion: schema.GroupVersion{Group: group.Name, Version: v.Version}}
			offers = append(offers, o)
			requests.Go(func() error {
				return s.client.Get().AbsPath(apiPath(o.Group, o.Version)).Do(ctx).Into(&o.APIResourceList)
			})
		}
	}
	return offers, requests.Wait()
}
