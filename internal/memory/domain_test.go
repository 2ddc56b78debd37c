package memory_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/memorytest"
)

func finish(pending memory.Pending, err error) error {
	for done := pending == nil; !done; {
		done, err = pending.Test()
	}
	return err
}

// Rank 1 reaches a region of rank 0's in every way that its domain has.
func TestDomains(t *testing.T) {
	const size, offset = 10000, 4104
	ends, network := jobtest.SharedMemory(t, 2), new(memorytest.Network)
	owner, origin := ends[0].Host(), ends[1].Host()
	shared, err := owner.Alloc(size, 0)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		owner, origin         memory.Domain
		region                []byte
		copies, atomics, maps bool
	}{
		"heap":           {owner.Domain(false), origin.Domain(false), shared, true, true, true},
		"kernel copy":    {owner.Domain(true), origin.Domain(true), make([]byte, size), true, false, false},
		"no kernel copy": {owner.Domain(false), origin.Domain(false), make([]byte, size), false, false, false},
		"network":        {network.Domain(0), network.Domain(1), make([]byte, size), true, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			works := func(want bool, err error) bool {
				t.Helper()
				if !want && !errors.Is(err, memory.ErrUnreachable) || want && err != nil {
					t.Errorf("got %v from an operation that works: %v", err, want)
				}
				return err == nil
			}
			key, err := test.owner.Register(1, test.region)
			works(true, err)
			defer test.owner.Deregister(key)
			at, five := memory.Remote{Peer: 0, Key: key, Offset: offset}, binary.NativeEndian.AppendUint64(nil, 5)
			word, got := test.region[offset:][:8], make([]byte, 8)

			err = finish(test.origin.Put(at, five))
			if name == "kernel copy" && errors.Is(err, memory.ErrUnreachable) {
				t.Skip("this system's kernel does not copy between processes")
			}
			if works(test.copies, errors.Join(err, finish(test.origin.Get(got, at)))) && (!bytes.Equal(word, five) || !bytes.Equal(got, five)) {
				t.Errorf("the region has %v after the put, and the get gave %v", word, got)
			}

			var old [3]uint64
			err = errors.Join(finish(test.origin.FetchAdd(at, 2, &old[0])),
				finish(test.origin.CompareAndSwap(at, 5, 8, &old[1])), finish(test.origin.CompareAndSwap(at, 7, 9, &old[2])))
			if works(test.atomics, err) && (old != [3]uint64{5, 7, 7} || binary.NativeEndian.Uint64(word) != 9) {
				t.Errorf("the atomics fetched %v and left %v", old, word)
			}

			mapped, mapping, err := test.origin.Attach(0, key, size, 0)
			if works(test.maps, err) {
				defer mapping.Release()
				if mapped[1] = 42; test.region[1] != 42 {
					t.Error("a store did not reach the region")
				}
			}
		})
	}
}

func TestOnlyLongMessagesAreLeftToTheKernel(t *testing.T) {
	host, private := jobtest.SharedMemory(t, 2)[0].Host(), make([]byte, memory.KernelCopyMin)
	shared, err := host.Alloc(1000, 0)
	if err != nil {
		t.Fatal(err)
	}
	with, without := host.Domain(true), host.Domain(false)
	got := [...]bool{with.ZeroCopy(1, private), without.ZeroCopy(1, shared), with.ZeroCopy(1, private[1:]), without.ZeroCopy(1, private), with.ZeroCopy(2, shared)}
	if want := [...]bool{true, true, false, false, false}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// attachOnly is a heap whose memory neighbours can attach but not map, like a System V segment.
type attachOnly struct{ memory.SharedHeap }

func (attachOnly) Shares(group.Proc) bool   { return true }
func (attachOnly) Locate([]byte) memory.Ref { return 0 }
func (attachOnly) Export([]byte) memory.Ref { return 1 }

func TestMemoryThatCannotBeMappedIsNotZeroCopy(t *testing.T) {
	if memory.NewHostDomain(attachOnly{}, nil).ZeroCopy(1, make([]byte, 1000)) {
		t.Error("a message would be sent by a reference that its receiver cannot map")
	}
}
