package manifest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

const (
	pageSize = 500 // as kubectl's
	// maxRequests is how many requests are in flight at once. It takes the place of a rate limit.
	maxRequests = 6
	// maxAttempts is how often a list is begun, if it keeps expiring between its pages.
	maxAttempts = 3
)

// ReadLive reads a cluster from its API server, and returns what [ReadCluster] would for
// a dump of it. It only lists. Kinds that the server does not have are left out, and
// older versions are converted. If any list is forbidden, the error is [ErrForbidden]
// and names every missing permission.
func ReadLive(ctx context.Context, config *rest.Config, opts ...Option) (*Set, error) {
	client, err := newClient(config)
	if err != nil {
		return nil, err
	}
	s := &server{client: client, host: config.Host, decoder: newDecoder(asCluster, opts)}
	served, warnings, err := s.discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("asking %s for its API: %w", s.host, err)
	}

	results := make([]*result, len(served))
	denials := make([]error, len(served))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	// Pods and nodes take longest, so they go first. What they refer to is then at least as new as they are.
	for i, r := range slices.Backward(served) {
		group.Go(func() (err error) {
			if results[i], err = s.list(ctx, r); apierrors.IsForbidden(err) {
				denials[i] = err
				s.denied.Store(true)
			} else if err != nil {
				return fmt.Errorf("listing %s on %s: %w", r, s.host, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := forbidden(served, denials); err != nil {
		return nil, err
	}
	return newSet(asCluster, append(results, &result{warnings: warnings}))
}

func newClient(config *rest.Config) (*rest.RESTClient, error) {
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(kinds().scheme).WithoutConversion()
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	config.QPS = cmp.Or(config.QPS, -1)
	// That an old server deprecates its own versions is nothing that the user can act on.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	return rest.UnversionedRESTClientFor(config)
}

// server is an API server being read.
type server struct {
	client  *rest.RESTClient
	host    string
	decoder *decoder

	denied atomic.Bool // any list has been forbidden

	mu    sync.Mutex // also keeps calls of progress apart
	count int
}

// served is a kind, and the version of it to ask for.
type served struct {
	*kind
	version string
}

// String returns the resource as RBAC's messages and kubectl auth can-i name it.
func (r served) String() string {
	return schema.GroupResource{Group: r.Group, Resource: r.resource}.String()
}

func apiPath(group, version string) string {
	if group == "" {
		return "/api/" + version
	}
	return "/apis/" + group + "/" + version
}

// list reads every object of a kind.
func (s *server) list(ctx context.Context, r served) (*result, error) {
	listed := &result{}
	for token, attempt := "", 1; ; {
		page, err := s.client.Get().AbsPath(apiPath(r.Group, r.version), r.resource).
			Param("limit", strconv.Itoa(pageSize)).Param("continue", token).Do(ctx).Get()
		if apierrors.IsResourceExpired(err) && attempt < maxAttempts {
			s.advance(-len(listed.entries))
			listed, token, attempt = &result{}, "", attempt+1
			continue
		}
		if err != nil {
			return nil, err
		}
		next, err := s.addPage(listed, r, page)
		switch {
		case err != nil:
			return nil, err
		case len(listed.entries) > maxObjects:
			return nil, errTooManyObjects
		case next != "" && next == token:
			return nil, fmt.Errorf("the server gives the same page again, at %d objects", len(listed.entries))
		}
		s.advance(meta.LenList(page))
		// Once the read is bound to fail, one page has shown that this permission is there.
		if s.denied.Load() || next == "" {
			return listed, nil
		}
		token = next
	}
}

// addPage adds a page's items to listed, and returns the token of the next page.
func (s *server) addPage(listed *result, r served, page runtime.Object) (string, error) {
	list, ok := page.(metav1.ListInterface)
	if !ok || !meta.IsListType(page) {
		return "", fmt.Errorf("the server answered with a %T", page)
	}
	// Each item is copied, so that none keeps the whole page in memory.
	return list.GetContinue(), meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
		object, err := r.defaulted(item)
		if err != nil {
			return err
		}
		s.decoder.finish(r.kind, object)
		listed.entries = append(listed.entries, entry{object: object, place: place{file: s.host}})
		return nil
	})
}

// advance reports progress by so many objects.
func (s *server) advance(objects int) {
	if objects == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count += objects
	s.decoder.progress(s.count)
}

// forbidden returns one error for all the lists that were denied.
func forbidden(resources []served, denials []error) error {
	var names []string
	var first error
	for i, denial := range denials {
		if denial != nil {
			names, first = append(names, resources[i].String()), cmp.Or(first, denial)
		}
	}
	if first == nil {
		return nil
	}
	return fmt.Errorf("%w to list %s across the cluster; the ClusterRole in deploy/clusterrole.yaml grants all that is read: %w",
		ErrForbidden, strings.Join(names, ", "), first)
}
