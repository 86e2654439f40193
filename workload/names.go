package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// created is the creation time of every object made here. It is fixed, so that
// answers repeat, and later than any real one, since age settles the order of
// the scheduler's queue and which of two default classes wins.
var created = metav1.NewTime(time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC))

// digest returns 32 hexadecimal digits that stand for parts.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "/")))
	return hex.EncodeToString(sum[:16])
}

func newUID(parts ...string) types.UID { return types.UID(digest(parts...)) }

// suffix stands in for the random end of a generated name. It is long enough
// that names need not be checked against each other.
func suffix(parts ...string) string { return digest(parts...)[:12] }

// derive returns the metadata of an object made from like, whose UID is unique
// among those of the same seed.
func derive(like *metav1.ObjectMeta, name, seed string) metav1.ObjectMeta {
	meta := *like
	meta.Name, meta.UID, meta.CreationTimestamp = name, newUID(seed, like.Namespace, name), created
	return meta
}

// with returns a copy of m with more entries, given as key, value, key, value.
func with(m map[string]string, entries ...string) map[string]string {
	merged := make(map[string]string, len(m)+len(entries)/2)
	maps.Copy(merged, m)
	for entry := range slices.Chunk(entries, 2) {
		merged[entry[0]] = entry[1]
	}
	return merged
}

// union returns the entries of both maps. Those of over win.
func union(base, over map[string]string) map[string]string {
	merged := with(base)
	maps.Copy(merged, over)
	return merged
}
