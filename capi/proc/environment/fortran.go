package environment

import (
	"sync"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// fortran holds what a Fortran binding on top of the ABI has said of its compiler.
var fortran struct {
	mu       sync.Mutex
	info     *marshal.Info
	booleans map[int][2]string // the bytes of true and false, by their size
}

// AbiSetFortranInfo is MPI_Abi_set_fortran_info.
func AbiSetFortranInfo(info marshal.RealInfo) error {
	fortran.mu.Lock()
	defer fortran.mu.Unlock()
	if fortran.info != nil {
		return errclass.ABI.Errorf("the Fortran info has been set already")
	}
	// The predefined datatypes have the sizes that every compiler uses by default.
	for key, size := range map[string]string{
		"mpi_logical_size": "4", "mpi_integer_size": "4", "mpi_real_size": "4", "mpi_double_precision_size": "8",
	} {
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
	if fortran.info == nil {
		out.Set(abi.MPI_INFO_NULL)
		return
	}
	out.Set(marshal.Infos.Add(fortran.info.Clone()))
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
		fortran.booleans = map[int][2]string{}
	}
	fortran.booleans[size] = [2]string{string(marshal.SliceAt[byte](yes, size)), string(marshal.SliceAt[byte](no, size))}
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
	copy(marshal.SliceAt[byte](yes, size), values[0])
	copy(marshal.SliceAt[byte](no, size), values[1])
	isSet.SetBool(set)
	return nil
}
