package environment

import (
	"bytes"
	"cmp"
	"strings"
	"sync"

	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// fortran holds what a Fortran binding on top of the ABI has said of its compiler.
var fortran struct {
	mu       sync.Mutex
	info     *marshal.Info
	booleans map[int]marshal.Booleans // by their size
}

// defaultSizes has those of the predefined datatypes, which every compiler uses by default.
var defaultSizes = []string{"mpi_logical_size", "4", "mpi_integer_size", "4", "mpi_real_size", "4", "mpi_double_precision_size", "8"}

// ownFortranInfo describes Covey's own bindings, if the program has loaded them.
func ownFortranInfo() *marshal.Info {
	if loader.Shared.HasFortran.Load() == 0 {
		return nil
	}
	info := marshal.NewInfo(defaultSizes...)
	for name := range strings.FieldsSeq(`logical1 logical2 logical4 logical8 logical16 integer1 integer2 integer4 integer8 integer16
		real2 real4 real8 real16 complex4 complex8 complex16 complex32 double_complex`) {
		info.Set("mpi_"+name+"_supported", "true")
	}
	return info
}

// AbiSetFortranInfo is MPI_Abi_set_fortran_info.
func AbiSetFortranInfo(info marshal.RealInfo) error {
	fortran.mu.Lock()
	defer fortran.mu.Unlock()
	if fortran.info != nil {
		return errclass.ABI.Errorf("the Fortran info has been set already")
	}
	for key, size := range marshal.NewInfo(defaultSizes...).All() {
		if value, ok := info.Get(key); ok && value != size {
			return errclass.ABI.Errorf("%s is %s, and only %s is supported", key, value, size)
		}
	}
	fortran.info = info.Clone()
	return nil
}

// AbiGetFortranInfo is MPI_Abi_get_fortran_info.
func AbiGetFortranInfo(out marshal.OutHandle) {
	fortran.mu.Lock()
	defer fortran.mu.Unlock()
	info := cmp.Or(fortran.info, ownFortranInfo())
	if info == nil {
		out.Set(abi.MPI_INFO_NULL)
		return
	}
	out.Set(marshal.Infos.Add(info.Clone()))
}

func checkLogicals(size int, yes, no marshal.Address) error {
	if size < 1 || size > 16 || size&(size-1) != 0 {
		return errclass.Arg.Errorf("logical_size: no LOGICAL has %d bytes", size)
	}
	if !yes.Real() || !no.Real() {
		return marshal.ErrNull
	}
	return nil
}

// AbiSetFortranBooleans is MPI_Abi_set_fortran_booleans.
func AbiSetFortranBooleans(size int, yes, no marshal.Address) error {
	if err := checkLogicals(size, yes, no); err != nil {
		return err
	}
	fortran.mu.Lock()
	defer fortran.mu.Unlock()
	if _, set := fortran.booleans[size]; set {
		return errclass.ABI.Errorf("the booleans of %d bytes have been set already", size)
	}
	if fortran.booleans == nil {
		fortran.booleans = map[int]marshal.Booleans{}
	}
	fortran.booleans[size] = marshal.Booleans{True: bytes.Clone(marshal.SliceAt[byte](yes, size)), False: bytes.Clone(marshal.SliceAt[byte](no, size))}
	marshal.UseBooleans(fortran.booleans[size])
	return nil
}

// AbiGetFortranBooleans is MPI_Abi_get_fortran_booleans.
func AbiGetFortranBooleans(size int, yes, no marshal.Address, isSet marshal.OutInt) error {
	if err := checkLogicals(size, yes, no); err != nil {
		return err
	}
	fortran.mu.Lock()
	defer fortran.mu.Unlock()
	values, set := fortran.booleans[size]
	if !set && loader.Shared.HasFortran.Load() != 0 {
		values, set = marshal.UsualBooleans(size), true
	}
	copy(marshal.SliceAt[byte](yes, size), values.True)
	copy(marshal.SliceAt[byte](no, size), values.False)
	isSet.SetBool(set)
	return nil
}
