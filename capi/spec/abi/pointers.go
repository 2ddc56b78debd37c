package abi

// Special values of type void*.
//
//abi:cast void*
const (
	MPI_BOTTOM           = 0
	MPI_IN_PLACE         = 1
	MPI_BUFFER_AUTOMATIC = 2
)

// Special values of type char**.
//
//abi:cast char**
const (
	MPI_ARGV_NULL = 0
)

// Special values of type char***.
//
//abi:cast char***
const (
	MPI_ARGVS_NULL = 0
)

// Special values of type int*.
//
//abi:cast int*
const (
	MPI_ERRCODES_IGNORE = 0
	MPI_UNWEIGHTED      = 10
	MPI_WEIGHTS_EMPTY   = 11
)

// Special values of type MPI_Status*.
//
//abi:cast MPI_Status*
const (
	MPI_STATUS_IGNORE   = 0
	MPI_STATUSES_IGNORE = 0
)

// Special values of type MPI_Offset.
//
//abi:cast MPI_Offset
const (
	MPI_DISPLACEMENT_CURRENT = -1
)

// Special values of type MPI_Copy_function*.
//
//abi:cast MPI_Copy_function*
const (
	MPI_NULL_COPY_FN = 0
	MPI_DUP_FN       = 1
)

// Special values of type MPI_Delete_function*.
//
//abi:cast MPI_Delete_function*
const (
	MPI_NULL_DELETE_FN = 0
)

// Special values of type MPI_Comm_copy_attr_function*.
//
//abi:cast MPI_Comm_copy_attr_function*
const (
	MPI_COMM_NULL_COPY_FN = 0
	MPI_COMM_DUP_FN       = 1
)

// Special values of type MPI_Comm_delete_attr_function*.
//
//abi:cast MPI_Comm_delete_attr_function*
const (
	MPI_COMM_NULL_DELETE_FN = 0
)

// Special values of type MPI_Type_copy_attr_function*.
//
//abi:cast MPI_Type_copy_attr_function*
const (
	MPI_TYPE_NULL_COPY_FN = 0
	MPI_TYPE_DUP_FN       = 1
)

// Special values of type MPI_Type_delete_attr_function*.
//
//abi:cast MPI_Type_delete_attr_function*
const (
	MPI_TYPE_NULL_DELETE_FN = 0
)

// Special values of type MPI_Win_copy_attr_function*.
//
//abi:cast MPI_Win_copy_attr_function*
const (
	MPI_WIN_NULL_COPY_FN = 0
	MPI_WIN_DUP_FN       = 1
)

// Special values of type MPI_Win_delete_attr_function*.
//
//abi:cast MPI_Win_delete_attr_function*
const (
	MPI_WIN_NULL_DELETE_FN = 0
)

// Special values of type MPI_Datarep_conversion_function*.
//
//abi:cast MPI_Datarep_conversion_function*
const (
	MPI_CONVERSION_FN_NULL = 0
)

// Special values of type MPI_Datarep_conversion_function_c*.
//
//abi:cast MPI_Datarep_conversion_function_c*
const (
	MPI_CONVERSION_FN_NULL_C = 0
)

// Special values of type MPI_T_enum.
//
//abi:cast MPI_T_enum
const (
	MPI_T_ENUM_NULL = 0
)

// Special values of type MPI_T_cvar_handle.
//
//abi:cast MPI_T_cvar_handle
const (
	MPI_T_CVAR_HANDLE_NULL = 0
)

// Special values of type MPI_T_pvar_session.
//
//abi:cast MPI_T_pvar_session
const (
	MPI_T_PVAR_SESSION_NULL = 0
)

// Special values of type MPI_T_pvar_handle.
//
//abi:cast MPI_T_pvar_handle
const (
	MPI_T_PVAR_HANDLE_NULL = 0
	MPI_T_PVAR_ALL_HANDLES = 1
)
