package core

import "testing"

func TestLargeBuffersLeaveRoomToKeepSmallOnes(t *testing.T) {
	var b Buffers
	for _, size := range []int{200 << 10, 16 << 10, 100} {
		var taken []uint32
		for range 300 {
			taken = append(taken, b.Get(size))
		}
		for _, index := range taken {
			b.Put(index)
		}
		if index := b.reuse(size); index == 0 || len(b.Bytes(index)) < size {
			t.Errorf("no buffer of %d bytes was kept", size)
		}
	}
	held := 0
	for _, buffer := range b.all {
		held += len(buffer.bytes)
	}
	if held > keptLarge+2*keptPerSize {
		t.Errorf("%d bytes are held", held)
	}
}
