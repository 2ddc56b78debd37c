package direct

import (
	"github.com/covey-mpi/covey/capi/marshal"
	// The compiler inlines only the methods of imported packages.
	_ "github.com/covey-mpi/covey/capi/spec/abi"
	_ "github.com/covey-mpi/covey/internal/comm"
	_ "github.com/covey-mpi/covey/internal/datatype"
)

// CommRank is MPI_Comm_rank.
//
//direct:readonly
func CommRank(comm marshal.Handle, rank marshal.OutInt) Result {
	c := marshal.Comms.Find(comm)
	if c == nil || !rank.Address.Real() {
		return Miss
	}
	rank.Set(c.Core.Rank())
	return Done
}

// CommSize is MPI_Comm_size.
//
//direct:readonly
func CommSize(comm marshal.Handle, size marshal.OutInt) Result {
	c := marshal.Comms.Find(comm)
	if c == nil || !size.Address.Real() {
		return Miss
	}
	size.Set(c.Core.Size())
	return Done
}

// CommTestInter is MPI_Comm_test_inter.
//
//direct:readonly
func CommTestInter(comm marshal.Handle, flag marshal.OutInt) Result {
	c := marshal.Comms.Find(comm)
	if c == nil || !flag.Address.Real() {
		return Miss
	}
	flag.SetBool(c.Core.IsInter())
	return Done
}

// TypeSize is MPI_Type_size.
//
//direct:readonly
func TypeSize(datatype marshal.Handle, size marshal.OutInt) Result {
	t := marshal.Datatypes.Find(datatype)
	if t == nil || !size.Address.Real() {
		return Miss
	}
	size.Set(t.Layout.Size())
	return Done
}

// GetCount is MPI_Get_count.
func GetCount(status marshal.Address, datatype marshal.Handle, count marshal.OutInt) Result {
	t := marshal.Datatypes.Find(datatype)
	if t == nil || !status.Real() || !count.Address.Real() {
		return Miss
	}
	count.Set(t.CountIn(marshal.At[marshal.Status](status).Size()))
	return Done
}
