package cow_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kube-whatif/whatif/internal/cow"
)

// The maps grow past several shards while they are being cloned.
func TestMapsAndTheirClonesAreIndependent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	got, want := []*cow.Map[int, int]{{}}, []map[int]int{{}}
	for step := range 60_000 {
		i, key := random.IntN(len(got)), random.IntN(5000)
		switch {
		case step%10_000 == 100:
			got, want = append(got, new(got[i].Clone())), append(want, maps.Clone(want[i]))
		case random.IntN(4) == 0:
			got[i].Delete(key)
			delete(want[i], key)
		default:
			got[i].Set(key, step)
			want[i][key] = step
		}
		value, ok := got[i].Get(key)
		if wantValue, wantOK := want[i][key]; value != wantValue || ok != wantOK || got[i].Len() != len(want[i]) {
			t.Fatalf("step %d: Get = %d, %v and Len = %d, want %d, %v and %d", step, value, ok, got[i].Len(), wantValue, wantOK, len(want[i]))
		}
	}
	for i := range got {
		if !maps.Equal(maps.Collect(got[i].All()), want[i]) {
			t.Errorf("map %d differs from its model", i)
		}
	}
}

func TestSetsAndTheirClonesAreIndependent(t *testing.T) {
	const keys = 5
	random := rand.New(rand.NewPCG(2, 2))
	got, want := []*cow.Sets[int, int]{{}}, []map[[2]int]bool{{}}
	for step := range 20_000 {
		// Key 0 has one possible member, so that its set comes and goes.
		i, key := random.IntN(len(got)), random.IntN(keys)
		member := random.IntN(1 + 500*key)
		switch {
		case step%4000 == 10:
			got, want = append(got, new(got[i].Clone())), append(want, maps.Clone(want[i]))
		case random.IntN(3) == 0:
			got[i].Update(key, member, -1)
			delete(want[i], [2]int{key, member})
		default:
			got[i].Update(key, member, +1)
			want[i][[2]int{key, member}] = true
		}
	}
	for i, sets := range got {
		have := map[[2]int]bool{}
		for key := range keys {
			members := slices.Collect(sets.Members(key))
			if len(members) != sets.Len(key) {
				t.Errorf("key %d has %d members, but Len = %d", key, len(members), sets.Len(key))
			}
			for _, member := range members {
				have[[2]int{key, member}] = true
				sets.Remove(key, member)
			}
		}
		if !maps.Equal(have, want[i]) || !sets.Empty() {
			t.Errorf("sets %d differ from their model, or are not empty after all members left", i)
		}
	}
}

func TestCountDropsZeros(t *testing.T) {
	var counts cow.Map[string, int]
	cow.Count(&counts, "a", 2)
	cow.Count(&counts, "b", 1)
	cow.Count(&counts, "a", -1)
	cow.Count(&counts, "b", -1)
	if got := maps.Collect(counts.All()); !maps.Equal(got, map[string]int{"a": 1}) {
		t.Errorf("counts = %v, want only a: 1", got)
	}
}
