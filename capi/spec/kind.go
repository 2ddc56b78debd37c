package spec

import (
	"slices"
	"strings"
)

// A Kind says what a parameter, or each element of it, means.
type Kind string

// The kinds that are not integers in C.
const (
	Handle    Kind = "handle"
	Status    Kind = "status"
	Callback  Kind = "callback"
	String    Kind = "string"
	Buffer    Kind = "buffer"    // elements of a datatype; a choice argument in Fortran
	Memory    Kind = "memory"    // bytes, or just their address; a choice argument too
	Returned  Kind = "returned"  // an address that MPI returns; a C_PTR in Fortran
	Attribute Kind = "attribute" // the value of an attribute
	State     Kind = "state"     // a value that MPI only passes on to callbacks
	Object    Kind = "object"    // points at a handle of the type that a tool's variable is bound to
)

// The kinds of integers, other than the families of constants in [Constants].
const (
	Integer      Kind = "integer"  // means the same in every binding
	Count        Kind = "count"    // of elements, bytes or processes
	Capacity     Kind = "capacity" // of a string, with the null in C and without it in Fortran
	Displacement Kind = "displacement"
	Address      Kind = "address"
	Rank         Kind = "rank"
	Tag          Kind = "tag"
	Logical      Kind = "logical"
	Index        Kind = "index"    // counts from 1 in Fortran
	Number       Kind = "number"   // a handle as an integer
	Contents     Kind = "contents" // a constructor's integers, whose kinds depend on its combiner
)

// Constants has an entry for every kind. It lists the constants that any parameter
// of the kind may hold, whose values differ between ABIs. A name that ends in an
// underscore stands for all that start so.
var Constants = map[Kind][]string{
	Handle: nil, Status: nil, Callback: nil, String: nil, Returned: nil, Attribute: nil, State: nil, Object: nil,
	Integer: nil, Count: nil, Capacity: nil, Displacement: nil, Address: nil, Rank: nil, Tag: nil,
	Logical: nil, Index: nil, Number: nil, Contents: nil,

	Buffer: prefixed("BOTTOM"),
	Memory: prefixed("BOTTOM"),

	"error":        append(prefixed("SUCCESS ERR_ T_ERR_"), "MPIX_ERR_"),
	"keyval":       prefixed("KEYVAL_INVALID TAG_UB IO HOST WTIME_IS_GLOBAL APPNUM LASTUSEDCODE UNIVERSE_SIZE WIN_BASE WIN_DISP_UNIT WIN_SIZE WIN_CREATE_FLAVOR WIN_MODEL"),
	"weight":       prefixed("UNWEIGHTED WEIGHTS_EMPTY"),                                                                                                  // in place of the array
	"assertion":    prefixed("MODE_NOCHECK MODE_NOPRECEDE MODE_NOPUT MODE_NOSTORE MODE_NOSUCCEED"),                                                        // bits
	"amode":        prefixed("MODE_APPEND MODE_CREATE MODE_DELETE_ON_CLOSE MODE_EXCL MODE_RDONLY MODE_RDWR MODE_SEQUENTIAL MODE_UNIQUE_OPEN MODE_WRONLY"), // bits
	"whence":       prefixed("SEEK_"),
	"lock":         prefixed("LOCK_"),
	"order":        prefixed("ORDER_"),
	"distribution": prefixed("DISTRIBUTE_NONE DISTRIBUTE_BLOCK DISTRIBUTE_CYCLIC"),
	"combiner":     prefixed("COMBINER_"),
	"typeclass":    prefixed("TYPECLASS_"),
	"thread":       prefixed("THREAD_"),
	"split":        append(prefixed("COMM_TYPE_"), "MPIX_COMM_TYPE_", "OMPI_COMM_TYPE_"),
	"comparison":   prefixed("IDENT CONGRUENT SIMILAR UNEQUAL"),
	"topology":     prefixed("CART GRAPH DIST_GRAPH"),
	"flavor":       prefixed("WIN_FLAVOR_"),
	"model":        prefixed("WIN_UNIFIED WIN_SEPARATE"),
	"verbosity":    prefixed("T_VERBOSITY_"),
	"bind":         prefixed("T_BIND_"),
	"scope":        prefixed("T_SCOPE_"),
	"class":        prefixed("T_PVAR_CLASS_"),
	"safety":       prefixed("T_CB_"),
	"ordering":     prefixed("T_SOURCE_"),
}

// AttributeKinds has the kinds of those predefined attributes whose values differ between ABIs.
var AttributeKinds = map[string]Kind{
	"MPI_HOST": Rank, "MPI_IO": Rank, "MPI_LASTUSEDCODE": "error", "MPI_WIN_CREATE_FLAVOR": "flavor", "MPI_WIN_MODEL": "model",
}

func prefixed(names string) []string {
	return strings.Fields("MPI_" + strings.ReplaceAll(names, " ", " MPI_"))
}

// Has reports whether a constant is among those of k.
func (k Kind) Has(constant string) bool {
	return slices.ContainsFunc(Constants[k], func(name string) bool {
		return constant == name || strings.HasSuffix(name, "_") && strings.HasPrefix(constant, name)
	})
}

// IsInteger reports whether values of k are integers in C.
func (k Kind) IsInteger() bool {
	return !slices.Contains([]Kind{Handle, Status, Callback, String}, k) && !k.isUntyped()
}

// isUntyped reports whether a parameter of k is a void pointer in C.
func (k Kind) isUntyped() bool {
	return slices.Contains([]Kind{Buffer, Memory, Returned, Attribute, State, Object}, k)
}

// kindOfType returns the kind that a C type implies, or "" for integers and void.
func kindOfType(base string) Kind {
	switch {
	case isIntegerType(base) || base == "void":
		return ""
	case base == "char":
		return String
	case base == "MPI_Status" || base == "MPI_F08_status":
		return Status
	case base == "MPI_T_cb_safety":
		return "safety"
	case base == "MPI_T_source_order":
		return "ordering"
	case strings.Contains(base, "_function"):
		return Callback
	}
	return Handle
}

func isIntegerType(base string) bool {
	return slices.Contains([]string{"int", "MPI_Fint", "MPI_Count", "MPI_Aint", "MPI_Offset"}, base)
}
