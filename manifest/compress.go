package manifest

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
)

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for a bad level
	return w
}}

// compress packs an item that must wait, so that it takes no more room than its object will.
func compress(data []byte) []byte {
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	var packed bytes.Buffer
	w.Reset(&packed)
	_, _ = w.Write(data) // a Buffer cannot fail
	_ = w.Close()
	return bytes.Clone(packed.Bytes())
}

func decompress(packed []byte) ([]byte, error) {
	return io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
}
