package shmem

import (
	crand "crypto/rand"
	"testing"
)

func TestAProbeTellsProcessesApart(t *testing.T) {
	self := Self()
	if err := self.Probe(); err != nil {
		t.Skip("the kernel does not copy here:", err)
	}
	if self.token[0]++; self.Probe() == nil {
		t.Error("a process with the same number passed for this one")
	}
}

// Unanswered rings are charged to the ringer's socket, which must not silence it.
func TestEveryDoorbellRings(t *testing.T) {
	name := "covey-test-" + crand.Text()
	var bells []*Doorbell
	for i := range 100 {
		d, err := NewDoorbell(name, i)
		if err != nil {
			t.Fatal(err)
		}
		defer d.Close()
		bells = append(bells, d)
		for range 10 {
			bells[0].Ring(i)
		}
	}
	for _, d := range bells {
		rung := make(chan struct{}, 10)
		go d.Answer(func() { rung <- struct{}{} })
		<-rung
	}
}
