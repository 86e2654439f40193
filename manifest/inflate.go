package manifest

import (
	"compress/gzip"
	"fmt"
	"io"
)

// inflater reads gzip, and refuses a stream that grows as no real file does.
type inflater struct {
	gzip    *gzip.Reader
	in, out int64
}

func newInflater(r io.Reader) (*inflater, error) {
	i := &inflater{}
	var err error
	i.gzip, err = gzip.NewReader(countingReader{r, &i.in})
	return i, err
}

func (i *inflater) Read(p []byte) (int, error) {
	const allowance = 8 << 20
	if i.out > allowance+maxInflation*i.in {
		return 0, fmt.Errorf("%w: the gzip stream grows more than %d times", ErrLimit, maxInflation)
	}
	return countingReader{i.gzip, &i.out}.Read(p)
}

type countingReader struct {
	r     io.Reader
	count *int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	*c.count += int64(n)
	return n, err
}
