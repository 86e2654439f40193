package manifest

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/nodegroup"
)

// WriteCapture writes a cluster's objects, and any node groups among them, to a file
// that [ReadCluster] reads. The file is an ordinary Kubernetes List: YAML for a name
// that ends in .yaml or .yml, else JSON, and gzipped if .gz follows. Only its owner
// can read it, and it appears whole or not at all.
//
// Objects are trimmed on the way, and kinds that a simulation does not read are left out,
// so the file has no Secrets, environment values, commands or last-applied annotations.
func WriteCapture(ctx context.Context, path string, objects []runtime.Object) error {
	if err := replaceFile(path, func(w io.Writer) error { return writeList(ctx, w, path, objects) }); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// listFormat is how a List is spelt. Its end comes last, which shows when a file is cut short.
type listFormat struct {
	start, between, end string
	item                func(runtime.Object) ([]byte, error)
}

var (
	jsonList = listFormat{
		start:   `{"apiVersion":"v1","kind":"List","items":[` + "\n",
		between: ",\n",
		end:     "\n]}\n",
		item:    func(object runtime.Object) ([]byte, error) { return json.Marshal(object) },
	}
	yamlList = listFormat{
		start: "apiVersion: v1\nitems:\n",
		end:   "kind: List\n",
		item:  func(object runtime.Object) ([]byte, error) { return yaml.Marshal([]runtime.Object{object}) },
	}
)

func writeList(ctx context.Context, w io.Writer, name string, objects []runtime.Object) error {
	name, zipped := strings.CutSuffix(strings.ToLower(name), ".gz")
	if zipped {
		zipper := gzip.NewWriter(w)
		return errors.Join(writeList(ctx, zipper, name, objects), zipper.Close())
	}
	format := jsonList
	if extension := filepath.Ext(name); extension == ".yaml" || extension == ".yml" {
		format = yamlList
	}
	out := bufio.NewWriterSize(w, 64<<10) // keeps its first error for Flush
	_, _ = out.WriteString(format.start)
	separator := ""
	for _, object := range objects {
		clean, err := captured(object)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		} else if clean == nil {
			continue
		}
		data, err := format.item(clean)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(data)
		separator = format.between
	}
	_, _ = out.WriteString(format.end)
	return out.Flush()
}

// captured returns a trimmed copy of object, or nil if its kind is left out.
func captured(object runtime.Object) (store.Object, error) {
	if object == nil {
		return nil, errors.New("an object is nil")
	}
	k := kinds().of(object)
	group, isGroup := object.(*nodegroup.NodeGroup)
	if k == nil || k.held == nil && !isGroup {
		if gvk := object.GetObjectKind().GroupVersionKind(); k == nil && kinds().find(gvk) != nil {
			return nil, fmt.Errorf("a %s cannot be captured from a %T", gvk.Kind, object)
		}
		return nil, nil //nolint:nilnil // leaving out is no failure
	}
	clean, err := k.defaulted(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	trimObject(clean)
	if !isGroup {
		return clean, nil
	}
	var brought []runtime.RawExtension
	for i, raw := range group.Spec.Objects {
		if store.KindOf(raw.Object) == nil {
			return nil, fmt.Errorf("NodeGroup %s: spec.objects[%d] cannot be captured from a %T", group.Name, i, raw.Object)
		}
		object, err := captured(raw.Object)
		if err != nil {
			return nil, err
		}
		brought = append(brought, runtime.RawExtension{Object: object})
	}
	clean.(*nodegroup.NodeGroup).Spec.Objects = brought
	return clean, nil
}

// replaceFile has write fill a file beside path, and renames it once it is on disk.
func replaceFile(path string, write func(io.Writer) error) error {
	// Renaming over a device, such as /dev/stdout, would remove it.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it exists and is not a regular file")
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*") // mode 0600
	if err != nil {
		return err
	}
	if err = errors.Join(write(temp), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
