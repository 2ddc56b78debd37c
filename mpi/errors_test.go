package mpi_test

import (
	"os"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestErrorsOfMemoryAndFilesHaveAClass(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		refusedAs(t, "Free", mpi.Free(c, []int{1}), mpi.ErrBase)
		refusedAs(t, "AllocWin", errorOf(mpi.AllocWin[int](c, -1)), mpi.ErrCount)
		refusedAs(t, "a directory", errorOf(mpi.OpenFile(c, ".", os.O_RDONLY)), mpi.ErrBadFile)
		f, err := mpi.OpenFile(c, "doc.go", os.O_RDONLY)
		succeed(t, err)
		refusedAs(t, "WriteAt", mpi.WriteAt(f, []int{1}, 0), mpi.ErrReadOnly)
		refusedAs(t, "ReadAt", mpi.ReadAt(f, []int{1}, 1<<30), mpi.ErrIO)
		refusedAs(t, "Commit", f.Commit(), mpi.ErrUnsupportedOperation)
		succeed(t, f.Close())
		refusedAs(t, "Size", errorOf(f.Size()), os.ErrClosed)
	})
}

func TestAnErrorNamesOnlyThePeerAndTagThatItHas(t *testing.T) {
	for want, e := range map[string]mpi.OpError{
		"":                   {Peer: mpi.ProcNull, Tag: mpi.AnyTag},
		" (peer 2)":          {Peer: 2, Tag: mpi.AnyTag},
		" (peer any, tag 7)": {Peer: mpi.AnySource, Tag: 7},
	} {
		e.Call, e.Err = "Call", os.ErrClosed
		same(t, "the text", e.Error(), "mpi: Call on rank 0"+want+": file already closed")
	}
}

func TestACallWithNoCommunicatorIsNamedWithNoRank(t *testing.T) {
	var empty mpi.Group
	var outside float64
	_, _, haloErr := mpi.Array[int]{3, 3}.Halo(make([]int, 9), 2)
	_, _, shortHaloErr := mpi.Array[int]{3, 3}.Halo(make([]int, 2), 1)
	for _, c := range []struct {
		call       string
		err, class error
	}{
		{"Include", errorOf(empty.Include(0)), mpi.ErrRank},
		{"Exclude", errorOf(empty.Exclude(0)), mpi.ErrRank},
		{"Translate", errorOf(empty.Translate(0, empty)), mpi.ErrRank},
		{"DimsCreate", mpi.DimsCreate(7, []int{2, 0}), mpi.ErrDims},
		{"RegisterObject", mpi.RegisterObject[chan int](), mpi.ErrType},
		{"Layout", mpi.Contiguous[string](1).Err(), mpi.ErrType},
		{"Layout.Of", errorOf(mpi.Contiguous[string](1).Of(nil)), mpi.ErrType},
		{"Layout.Of", errorOf(mpi.Contiguous[int](1).Of(nil)), mpi.ErrBuffer},
		{"Layout.Of", errorOf(mpi.Layout[string]{}.Of(nil)), mpi.ErrType},
		{"Halo", haloErr, mpi.ErrArg},
		{"Halo", shortHaloErr, mpi.ErrBuffer},
		{"ViewOf", errorOf(mpi.ViewOf([]string{})), mpi.ErrType},
		{"ViewOf", errorOf(mpi.ViewOf([]string{}, nil)), mpi.ErrType},
		{"FieldOf", errorOf(mpi.FieldOf([]string{""}, func(s *string) *string { return s })), mpi.ErrType},
		{"FieldOf", errorOf(mpi.FieldOf([]int{0}, func(*int) *float64 { return &outside })), mpi.ErrBuffer},
		{"Start", mpi.Request{}.Start(), mpi.ErrRequest},
		{"Start", mpi.StartAll(mpi.Request{}), mpi.ErrRequest},
		{"Barrier", (*mpi.Comm)(nil).Barrier(), mpi.ErrComm},
	} {
		refusedAs(t, c.call, c.err, c.class)
		if c.err != nil && (!strings.HasPrefix(c.err.Error(), "mpi: "+c.call+": ") || strings.Count(c.err.Error(), "mpi: ") != 1) {
			t.Errorf("%s: the error reads %q", c.call, c.err)
		}
	}
}

func TestARequestOfANilCommunicatorFailsAmongOthers(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		requests := []mpi.Request{(*mpi.Comm)(nil).Ibarrier(), c.Ibarrier()}
		index, _, err := mpi.WaitAny(requests...)
		refusedAs(t, "the first", err, mpi.ErrComm)
		next, _, err := mpi.WaitAny(requests...)
		succeed(t, err)
		same(t, "the indices", []int{index, next}, []int{0, 1})
	})
}
