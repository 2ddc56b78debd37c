package oob

import (
	"bytes"
	"testing"
)

func FuzzBatch(f *testing.F) {
	batch := NewBatch([]Message{{Tag: Started, Proc: 3, Data: []byte("7")}, {Tag: Joined, Proc: 3}})
	f.Add(batch.Data)
	f.Add(NewBatch([]Message{batch}).Data)
	f.Fuzz(func(t *testing.T, data []byte) {
		messages, err := Unbatch(Message{Src: 5, Data: data})
		if err != nil || len(messages) == 0 {
			return
		}
		again, _ := Unbatch(NewBatch(messages))
		for i, m := range messages {
			if m.Src != 5 || m.Tag == Batch || m.Tag != again[i].Tag || m.Proc != again[i].Proc || !bytes.Equal(m.Data, again[i].Data) {
				t.Errorf("%+v came back as %+v", m, again[i])
			}
		}
	})
}
