package memo_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-whatif/whatif/internal/memo"
)

func TestDifferentInputsNeverShareAnEntry(t *testing.T) {
	strings := func(a, b string) func(*memo.Key) {
		return func(k *memo.Key) {
			k.String(a)
			k.String(b)
		}
	}
	quantity := func(q string) func(*memo.Key) { return func(k *memo.Key) { k.Quantity(resource.MustParse(q)) } }
	labels := func(l map[string]string) func(*memo.Key) { return func(k *memo.Key) { k.Labels(l) } }
	spec := func(s *v1.PodSpec) func(*memo.Key) { return func(k *memo.Key) { k.Message(s) } }
	many := map[string]string{"a": "1", "b": "2", "c": "3", "d": "4", "e": "5"}

	for name, inputs := range map[string][]func(*memo.Key){
		"strings":    {strings("ab", "c"), strings("a", "bc"), strings("abc", ""), strings("", "abc")},
		"quantities": {quantity("1"), quantity("1m"), quantity("1n"), quantity("1k"), quantity("1Ki"), quantity("-1"), quantity("1e30")},
		"labels":     {labels(nil), labels(map[string]string{"a": ""}), labels(map[string]string{"": "a"}), labels(many)},
		"messages":   {spec(&v1.PodSpec{}), spec(&v1.PodSpec{NodeName: "a"}), spec(&v1.PodSpec{Hostname: "a"}), spec(&v1.PodSpec{NodeSelector: many})},
	} {
		var cache memo.Cache[int]
		var key memo.Key
		for round := range 10 {
			for i, write := range inputs {
				key.Reset()
				write(&key)
				value, found := cache.Get(&key)
				if found != (round > 0) || found && *value != i {
					t.Fatalf("%s, round %d: input %d has found = %v and the value %d", name, round, i, found, *value)
				}
				*value = i
			}
		}
	}
}

func TestFullCacheStartsAfresh(t *testing.T) {
	cache := memo.Cache[int]{Limit: 3}
	get := func(n int) bool {
		var key memo.Key
		key.Int(n)
		_, found := cache.Get(&key)
		return found
	}
	if get(0) || get(1) || get(2) || !get(0) {
		t.Error("the cache does not hold three entries")
	}
	if get(3) || get(0) {
		t.Error("the cache holds more than its limit")
	}
	if cache.Clear(); get(3) {
		t.Error("an entry survived Clear")
	}
}
