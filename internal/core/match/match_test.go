package match

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type item struct {
	key Key
	id  int
}

func randomEnvelope(rng *rand.Rand, spread int32) Key {
	return Key{Context: rng.Uint32N(2), Source: rng.Int32N(3), Tag: rng.Int32N(spread), SendID: rng.Uint32N(4)}
}

func randomPattern(rng *rand.Rand, spread int32) Key {
	k := randomEnvelope(rng, spread)
	k.SendID = 0
	if rng.IntN(8) == 0 {
		k.Source = AnySource
	}
	if rng.IntN(8) == 0 {
		k.Tag = AnyTag
	}
	return k
}

// adding makes the queues swell and drain in turn.
func adding(rng *rand.Rand, step int) bool { return rng.IntN(10) < 2+6*(step/1500%2^1) }

func TestReceivesAgreeWithAList(t *testing.T) {
	for seed := range uint64(12) {
		rng, spread := rand.New(rand.NewPCG(seed, 1)), int32(1)<<(seed%6*2)
		var q Receives
		var model []item
		entries := map[int]Entry{}
		for step := 1; step < 6000; step++ {
			if adding(rng, step) {
				pattern := randomPattern(rng, spread)
				q.Reserve()
				entries[step], model = q.Add(pattern, uint32(step)), append(model, item{pattern, step})
				continue
			}
			message := randomEnvelope(rng, spread)
			i := slices.IndexFunc(model, func(r item) bool { return r.key.Covers(message) })
			if found := int(q.Take(message)); i < 0 && found != 0 || i >= 0 && found != model[i].id {
				t.Fatalf("seed %d, step %d: found receive %d for %v, but the list has it at %d", seed, step, found, message, i)
			}
			if i < 0 && len(model) > 0 { // A cancel.
				i = rng.IntN(len(model))
				q.Remove(entries[model[i].id])
			}
			if i >= 0 {
				model = slices.Delete(model, i, i+1)
			}
		}
		if q.Len() != len(model) {
			t.Fatalf("seed %d: length %d, want %d", seed, q.Len(), len(model))
		}
	}
}

func TestMessagesAgreeWithAList(t *testing.T) {
	for seed := range uint64(12) {
		rng, spread := rand.New(rand.NewPCG(seed, 2)), int32(1)<<(seed%6*2)
		var q Messages
		var model []item
		for step := range 6000 {
			if adding(rng, step) {
				envelope := randomEnvelope(rng, spread)
				q.Reserve()
				q.Message(q.Add(envelope)).Size, model = step, append(model, item{envelope, step})
				continue
			}
			i, found := -1, Entry(0)
			if rng.IntN(3) == 0 && len(model) > 0 {
				envelope := model[rng.IntN(len(model))].key
				for j, m := range model {
					if m.key == envelope {
						i = j
					}
				}
				found = q.FindSend(envelope)
			} else {
				pattern := randomPattern(rng, spread)
				i, found = slices.IndexFunc(model, func(m item) bool { return pattern.Covers(m.key) }), q.Find(pattern)
			}
			if (i < 0) != (found == 0) || i >= 0 && q.Message(found).Size != model[i].id {
				t.Fatalf("seed %d, step %d: found entry %d, but the list has it at %d", seed, step, found, i)
			}
			if i >= 0 {
				q.Remove(found)
				model = slices.Delete(model, i, i+1)
			}
		}
	}
}

func TestAFloodLeavesNoMemoryBehind(t *testing.T) {
	var q Messages
	const flood = 2 * keptEntries
	for tag := range int32(flood) {
		q.Reserve()
		q.Add(Key{Tag: tag})
	}
	for tag := int32(flood - 1); tag >= 0; tag-- {
		q.Remove(q.Find(Key{Tag: tag}))
	}
	if q.Trim(); q.Len() != 0 || q.nodes != nil || q.indexes != nil {
		t.Errorf("%d entries and %d nodes are left", q.Len(), len(q.nodes))
	}
}
