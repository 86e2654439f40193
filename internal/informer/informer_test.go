package informer_test

import (
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"

	"github.com/kube-whatif/whatif/internal/informer"
	"github.com/kube-whatif/whatif/internal/store"
	tu "github.com/kube-whatif/whatif/testutils"
)

func newHub(t *testing.T, pods ...*v1.Pod) (*store.Store, *informer.Hub) {
	t.Helper()
	s := store.New()
	for _, pod := range pods {
		s.Set(store.IDOf(pod), pod)
	}
	hub := informer.NewHub(s)
	t.Cleanup(hub.Close)
	return s, hub
}

func TestListersReadTheStoreInOrder(t *testing.T) {
	a, b, c := tu.Pod("a"), tu.Pod("b"), tu.In("other", tu.Pod("a"))
	_, hub := newHub(t, c, b, a)
	lister := hub.Factory().Core().V1().Pods().Lister()

	if got, _ := lister.List(labels.Everything()); !slices.Equal(got, []*v1.Pod{a, b, c}) {
		t.Errorf("List = %v", got)
	}
	if got, _ := lister.Pods("default").List(labels.Everything()); !slices.Equal(got, []*v1.Pod{a, b}) {
		t.Errorf("List in a namespace = %v", got)
	}
	if got, _ := lister.Pods("other").Get("a"); got != c {
		t.Errorf("Get = %v", got)
	}
	if _, err := lister.Pods("other").Get("b"); !apierrors.IsNotFound(err) {
		t.Errorf("Get of a missing pod: %v", err)
	}
}

func TestCustomIndexFollowsWritesAndRollback(t *testing.T) {
	s, hub := newHub(t, tu.Pod("a", tu.On("x")))
	indexer := hub.Factory().Core().V1().Pods().Informer().GetIndexer()
	tu.Must(t, indexer.AddIndexers(cache.Indexers{"node": func(pod any) ([]string, error) { return []string{pod.(*v1.Pod).Spec.NodeName}, nil }}))
	want := func(node string, keys ...string) {
		t.Helper()
		if got, err := indexer.IndexKeys("node", node); err != nil || !slices.Equal(got, keys) {
			t.Errorf("node %s has %v, %v, want %v", node, got, err, keys)
		}
	}
	want("x", "default/a")
	mark, moved := s.Mark(), tu.Pod("a", tu.On("y"))
	s.Set(store.IDOf(moved), moved)
	want("x")
	want("y", "default/a")
	s.Rollback(mark)
	want("x", "default/a")
	want("y")

	if _, err := indexer.ByIndex("unknown", "x"); err == nil {
		t.Error("an unknown index gave no error")
	}
	if indexer.Add(moved) == nil {
		t.Error("the indexer accepted a write")
	}
}

func TestHandlersHearEachChangeAtOnce(t *testing.T) {
	s, hub := newHub(t, tu.Pod("old"))
	var heard []string
	pods := hub.Factory().Core().V1().Pods().Informer()
	registration, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { heard = append(heard, "add "+pod.(*v1.Pod).Name) },
		UpdateFunc: func(_, pod any) { heard = append(heard, "update "+pod.(*v1.Pod).Name) },
		DeleteFunc: func(pod any) { heard = append(heard, "delete "+pod.(*v1.Pod).Name) },
	})
	tu.Must(t, err)
	mark := s.Mark()
	for _, object := range []store.Object{tu.Pod("old"), tu.Node("node"), tu.Pod("new")} {
		s.Set(store.IDOf(object), object)
	}
	s.Rollback(mark)
	tu.Must(t, pods.RemoveEventHandler(registration))
	s.Set(store.IDOf(tu.Pod("old")), nil)

	if want := []string{"add old", "update old", "add new", "delete new", "update old"}; !slices.Equal(heard, want) {
		t.Errorf("heard %q, want %q", heard, want)
	}
}

func TestInformerOfAKindThatIsNotHeldIsReported(t *testing.T) {
	_, hub := newHub(t)
	hub.Factory().Core().V1().Secrets().Lister()
	if err := hub.Err(); err == nil || !strings.Contains(err.Error(), "Secret") {
		t.Errorf("Err = %v, want it to name Secret", err)
	}
}
