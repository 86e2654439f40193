package manifest_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta1 "k8s.io/api/resource/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/manifest"
)

// apiServer serves discovery and paged lists, in protobuf only.
type apiServer struct {
	objects []runtime.Object
	// versions replaces the versions of some groups. The others have all that client-go knows.
	versions map[string][]string
	// fail may answer a list with an error.
	fail func(resource schema.GroupResource, offset int) *apierrors.StatusError

	mu    sync.Mutex
	pages map[string]int // by resource
}

func (s *apiServer) read(t *testing.T, opts ...manifest.Option) (*manifest.Set, error) {
	t.Helper()
	s.pages = map[string]int{}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) runtime.Object{
		"GET /apis":                              s.groups,
		"GET /apis/{group}/{version}":            s.resources,
		"GET /apis/{group}/{version}/{resource}": s.list,
		"GET /api/{version}/{resource}":          s.list,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
				t.Errorf("%s accepts %s", r.URL, r.Header.Get("Accept"))
			}
			object := answer(r)
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
			if status, ok := object.(*metav1.Status); ok {
				w.WriteHeader(int(status.Code))
			}
			gvks, _, _ := scheme.Scheme.ObjectKinds(object)
			object.GetObjectKind().SetGroupVersionKind(gvks[0])
			_ = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(object, w) // the client may have left
		})
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	return manifest.ReadLive(t.Context(), &rest.Config{Host: server.URL}, opts...)
}

func (s *apiServer) groups(*http.Request) runtime.Object {
	versions := map[string][]string{"metrics.k8s.io": {"broken"}}
	for _, gv := range scheme.Scheme.PrioritizedVersionsAllGroups() {
		versions[gv.Group] = append(versions[gv.Group], gv.Version)
	}
	delete(versions, "")
	maps.Copy(versions, s.versions)
	list := &metav1.APIGroupList{}
	for name, versions := range versions {
		group := metav1.APIGroup{Name: name}
		for _, version := range versions {
			group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: path.Join(name, version), Version: version})
		}
		list.Groups = append(list.Groups, group)
	}
	return list
}

// kindsAt returns the kinds of a request's group and version, by resource.
func kindsAt(r *http.Request) map[string]schema.GroupVersionKind {
	gv := schema.GroupVersion{Group: r.PathValue("group"), Version: r.PathValue("version")}
	kinds := map[string]schema.GroupVersionKind{}
	for kind := range scheme.Scheme.KnownTypes(gv) {
		resource, _ := meta.UnsafeGuessKindToResource(gv.WithKind(kind))
		kinds[resource.Resource] = gv.WithKind(kind)
	}
	return kinds
}

func (s *apiServer) resources(r *http.Request) runtime.Object {
	list := &metav1.APIResourceList{}
	switch r.PathValue("version") {
	case "broken":
		return &apierrors.NewServiceUnavailable("down").ErrStatus
	case "v1alpha2":
		list.APIResources = []metav1.APIResource{{Name: "podgroups"}}
	}
	for name := range kindsAt(r) {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: name})
	}
	return list
}

func (s *apiServer) list(r *http.Request) runtime.Object {
	gvk := kindsAt(r)[r.PathValue("resource")]
	resource := schema.GroupResource{Group: gvk.Group, Resource: r.PathValue("resource")}
	offset, _ := strconv.Atoi(r.FormValue("continue"))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[resource.String()]++
	if s.fail != nil {
		if err := s.fail(resource, offset); err != nil {
			return &err.ErrStatus
		}
	}
	var items []runtime.Object
	for _, object := range s.objects {
		if object.GetObjectKind().GroupVersionKind() == gvk {
			items = append(items, object)
		}
	}
	list := must(scheme.Scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List")))
	if end := offset + must(strconv.Atoi(r.FormValue("limit"))); end < len(items) {
		items = items[:end]
		list.(metav1.ListInterface).SetContinue(strconv.Itoa(end))
	}
	must(0, meta.SetList(list, items[offset:]))
	return list
}

func TestLiveEqualsADumpOfTheCluster(t *testing.T) {
	var nodes strings.Builder
	for i := range 1100 {
		nodes.WriteString(edit(nodeJSON, `"a"`, fmt.Sprintf(`"n%d"`, i)))
	}
	text := nodes.String() + "\n" + readFile(fixtures[0]) + "---\n" + readFile(fixtures[1])
	expiries := 1
	server := &apiServer{
		objects: readText(t, manifest.ReadCluster, text, manifest.WithoutTrimming()).Objects,
		fail: func(_ schema.GroupResource, offset int) *apierrors.StatusError {
			if offset < 1000 || expiries == 0 {
				return nil
			}
			expiries--
			return apierrors.NewResourceExpired("too old")
		},
	}
	reported := 0
	set, err := server.read(t, manifest.WithProgress(func(objects int) { reported = objects }))
	check(t, err)
	checkSame(t, readText(t, manifest.ReadCluster, text).Objects, set.Objects)
	checkSame(t, nil, set.Warnings)
	checkSame(t, 6, server.pages["nodes"]) // three, twice
	checkSame(t, len(set.Objects), reported)

	expiries = 100
	_, err = server.read(t)
	checkMentions(t, err, "listing nodes", "too old")
}

func TestOlderServers(t *testing.T) {
	server := &apiServer{
		versions: map[string][]string{"resource.k8s.io": {"v1beta1"}, "scheduling.k8s.io": {"v1", "v1alpha2"}},
		objects: []runtime.Object{&resourcev1beta1.ResourceSlice{
			TypeMeta:   metav1.TypeMeta{APIVersion: "resource.k8s.io/v1beta1", Kind: "ResourceSlice"},
			ObjectMeta: metav1.ObjectMeta{Name: "gpus"},
			Spec:       resourcev1beta1.ResourceSliceSpec{NodeName: "a"},
		}},
	}
	set, err := server.read(t)
	check(t, err)
	checkSame(t, "a", *only[*resourcev1.ResourceSlice](set.Objects)[0].Spec.NodeName)
	checkSame(t, []string{"podgroups.scheduling.k8s.io are left out: the server has them as v1alpha2, which is not known"}, set.Warnings)

	server.versions = map[string][]string{"resource.k8s.io": nil}
	set, err = server.read(t)
	check(t, err)
	checkSame(t, 0, len(set.Objects)+len(set.Warnings))
}

func TestEveryMissingPermissionIsNamed(t *testing.T) {
	server := &apiServer{fail: func(resource schema.GroupResource, _ int) *apierrors.StatusError {
		if resource.Resource != "nodes" && resource.Resource != "csinodes" {
			return nil
		}
		return apierrors.NewForbidden(resource, "", errors.New(`User "dev" cannot list`))
	}}
	_, err := server.read(t)
	checkMentions(t, err, "missing permission to list csinodes.storage.k8s.io, nodes across the cluster", `User "dev"`)
	checkSame(t, true, errors.Is(err, manifest.ErrForbidden))
}

func TestClusterRoleGrantsExactlyWhatIsRead(t *testing.T) {
	var role rbacv1.ClusterRole
	check(t, yaml.UnmarshalStrict([]byte(readFile("../deploy/clusterrole.yaml")), &role))
	var granted []string
	for _, rule := range role.Rules {
		checkSame(t, []string{"list"}, rule.Verbs)
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				granted = append(granted, schema.GroupResource{Group: group, Resource: resource}.String())
			}
		}
	}
	slices.Sort(granted)

	server := &apiServer{}
	must(server.read(t))
	checkSame(t, slices.Sorted(maps.Keys(server.pages)), granted)
	checkSame(t, len(store.Kinds), len(granted))
}
