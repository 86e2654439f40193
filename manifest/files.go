package manifest

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const stdinName = "standard input"

var errNoManifest = errors.New("holds no .yaml, .yml or .json file")

// file is one stream of objects.
type file struct {
	name string
	// found is set for a file met in a folder or archive, which may be about something else.
	found bool
	// kind is what the file's path says that it holds, or nil.
	kind *kind
}

// isForeign reports whether nothing says that the file holds a cluster's objects.
func (f *file) isForeign() bool { return f.found && f.kind == nil }

// visitor is given each file, with its text in UTF-8.
type visitor func(f *file, text io.Reader) error

// visitPath visits the files that a path stands for, in a fixed order.
func visitPath(name string, stdin io.Reader, visit visitor) error {
	if name == "-" {
		return visitStream(&file{name: stdinName}, stdin, visit)
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return visitFile(newFile(name, false), visit)
	}
	return visitFolder(name, visit)
}

func visitFolder(name string, visit visitor) error {
	empty := true
	// DirFS, unlike filepath.WalkDir, follows a link to the folder itself.
	err := fs.WalkDir(os.DirFS(name), ".", func(relative string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return place{file: name}.wrap(err)
		case entry.IsDir() && isHidden(relative):
			return fs.SkipDir
		case entry.IsDir() || !isManifest(relative):
			return nil
		}
		empty = false
		return visitFile(newFile(filepath.Join(name, relative), true), visit)
	})
	if err == nil && empty {
		return place{file: name}.wrap(errNoManifest)
	}
	return err
}

func newFile(name string, found bool) *file {
	f := &file{name: name, found: found}
	// Support bundles have pods/NAMESPACE.json and nodes.json.
	stem, _, _ := strings.Cut(filepath.Base(name), ".")
	if f.kind = kinds().named(filepath.Base(filepath.Dir(name))); f.kind == nil {
		f.kind = kinds().named(stem)
	}
	return f
}

// isHidden looks at the whole path, since an archive's folders cannot be skipped as they are met.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") && part != "." && part != ".."
	})
}

func isManifest(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return !isHidden(name) && slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

func visitFile(f *file, visit visitor) error {
	r, err := os.Open(f.name)
	if err != nil {
		return err
	}
	defer r.Close()
	return visitStream(f, r, visit)
}

// visitStream visits a file or, if it is a tar archive, the files in it.
func visitStream(f *file, r io.Reader, visit visitor) error {
	const bufferSize, tarMagicAt = 64 << 10, 257
	buffered := bufio.NewReaderSize(r, bufferSize)
	if hasMagic(buffered, 0, "\x1f\x8b") {
		inflated, err := newInflater(buffered)
		if err != nil {
			return place{file: f.name}.wrap(truncation(err))
		}
		buffered = bufio.NewReaderSize(inflated, bufferSize)
	}
	if !f.found && hasMagic(buffered, tarMagicAt, "ustar\x00", "ustar  \x00") {
		return visitArchive(f.name, buffered, visit)
	}
	return visit(f, transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)))
}

func hasMagic(r *bufio.Reader, offset int, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool {
		start, err := r.Peek(offset + len(magic)) // a real error comes again with the next read
		return err == nil && string(start[offset:]) == magic
	})
}

func visitArchive(name string, r io.Reader, visit visitor) error {
	archive := tar.NewReader(r)
	for empty := true; ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// gzip's checksum comes last.
			if _, err = io.Copy(io.Discard, r); err == nil && empty {
				err = errNoManifest
			}
			return place{file: name}.wrap(truncation(err))
		} else if err != nil {
			return place{file: name}.wrap(truncation(err))
		}
		if header.Typeflag != tar.TypeReg || !isManifest(header.Name) {
			continue
		}
		empty = false
		if err := visitStream(newFile(name+"/"+printable(path.Clean(header.Name)), true), archive, visit); err != nil {
			return err
		}
	}
}

func truncation(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}
