package inproc

import "testing"

func TestFreeingALargeBlockReleasesItsPages(t *testing.T) {
	host := Alone(0, false)
	block, err := host.Alloc(discardMin)
	if err != nil {
		t.Fatal(err)
	}
	block[discardMin/2] = 1
	if err := host.Free(&block[0]); err != nil {
		t.Fatal(err)
	}
	if block[discardMin/2] != 0 { // A page that the kernel has taken back reads as zeros.
		t.Error("the block is still resident")
	}
}
