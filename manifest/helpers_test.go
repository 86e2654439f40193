package manifest_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/manifest"
)

type reader func(context.Context, []string, ...manifest.Option) (*manifest.Set, error)

func readGroups(ctx context.Context, paths []string, opts ...manifest.Option) (*manifest.Set, error) {
	groups, err := manifest.ReadGroups(ctx, paths, opts...)
	return &manifest.Set{Groups: groups}, err
}

func read(tb testing.TB, r reader, paths []string, opts ...manifest.Option) *manifest.Set {
	tb.Helper()
	set, err := r(tb.Context(), paths, opts...)
	check(tb, err)
	return set
}

func readText(tb testing.TB, r reader, text string, opts ...manifest.Option) *manifest.Set {
	tb.Helper()
	return read(tb, r, []string{"-"}, append(opts, manifest.WithStdin(strings.NewReader(text)))...)
}

func tryText(tb testing.TB, r reader, text string) (*manifest.Set, error) {
	return r(tb.Context(), []string{"-"}, manifest.WithStdin(strings.NewReader(text)))
}

// writeFiles makes a folder of files.
func writeFiles(tb testing.TB, files map[string]string) string {
	tb.Helper()
	folder := tb.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		check(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		check(tb, os.WriteFile(path, []byte(text), 0o600))
	}
	return folder
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return packed.String()
}

func only[T runtime.Object](objects []runtime.Object) []T {
	var found []T
	for _, object := range objects {
		if o, ok := object.(T); ok {
			found = append(found, o)
		}
	}
	return found
}

func checkSame[T any](tb testing.TB, want, got T) {
	tb.Helper()
	if !equality.Semantic.DeepEqual(want, got) {
		tb.Fatalf("-want +got:\n%s", cmp.Diff(want, got))
	}
}

func checkMentions(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readFile(path string) string { return string(must(os.ReadFile(path))) }
