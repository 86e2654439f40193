package workload

import (
	"crypto/sha256"
	"encoding/hex"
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
