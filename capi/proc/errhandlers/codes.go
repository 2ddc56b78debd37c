package errhandlers

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// ErrorClass is MPI_Error_class.
func ErrorClass(code int, out marshal.OutInt) error {
	class, _, err := marshal.ErrorCodes.Describe(code)
	out.Set(class)
	return err
}

// ErrorString is MPI_Error_string.
func ErrorString(code int, out marshal.OutString, length marshal.OutInt) error {
	_, text, err := marshal.ErrorCodes.Describe(code)
	length.Set(out.Set(text, abi.MPI_MAX_ERROR_STRING))
	return err
}

// AddErrorClass is MPI_Add_error_class.
func AddErrorClass(out marshal.OutInt) { out.Set(marshal.ErrorCodes.Add(0)) }

// AddErrorCode is MPI_Add_error_code.
func AddErrorCode(class int, out marshal.OutInt) error {
	if own, _, err := marshal.ErrorCodes.Describe(class); err != nil || own != class || class == abi.MPI_SUCCESS {
		return errclass.Arg.Errorf("%d is no error class", class)
	}
	out.Set(marshal.ErrorCodes.Add(class))
	return nil
}

// AddErrorString is MPI_Add_error_string.
func AddErrorString(code int, text string) error {
	if len(text) >= abi.MPI_MAX_ERROR_STRING {
		return errclass.Arg.Errorf("the string does not fit MPI_MAX_ERROR_STRING")
	}
	return marshal.ErrorCodes.SetText(code, text)
}

// RemoveErrorString is MPI_Remove_error_string.
func RemoveErrorString(code int) error { return AddErrorString(code, "") }

// RemoveErrorCode is MPI_Remove_error_code.
func RemoveErrorCode(code int) error { return marshal.ErrorCodes.Remove(code, false) }

// RemoveErrorClass is MPI_Remove_error_class.
func RemoveErrorClass(class int) error { return marshal.ErrorCodes.Remove(class, true) }
