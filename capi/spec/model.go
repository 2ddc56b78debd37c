package spec

import (
	"fmt"
	"slices"
	"strings"
)

// A Chapter is one file of the table.
type Chapter struct {
	Title      string
	Procedures []*Procedure
}

// A Procedure is one C prototype. A large-count form is one of its own.
type Procedure struct {
	Name     string // as in MPI_Send_c
	Result   string // its C type
	Params   []Param
	Large    bool
	Anytime  bool // may be called while MPI is not initialised
	Callback bool // a function type, not a function

	ReturnsError bool // the result is an error code
	COnly        bool // has no Fortran binding
	FortranOnly  bool // has no C binding
	NonABI       bool // is no part of the standard ABI
	MPI1         bool // is not in mpi_f08, and its attributes and states are default INTEGERs
	NoIerror     bool // has no ierror in Fortran, even if it returns an error code in C

	Stem string // the procedure that this is another name or form of, if any
	Form string // how it is derived from that, as in Nonblocking
}

// A Param is one parameter of a procedure. The package's documentation explains its fields.
type Param struct {
	Qualifier, Base, Stars, Name, Brackets string // its declaration in C

	Kind      Kind
	Direction Direction
	Lengths   []Length // outermost first
	Filled    Length
	Sentinels []string

	// These describe each block of a buffer.
	Count                   Length
	Displacements, Datatype string

	If, At, Unless         string // other parameters
	Async, Stripped, COnly bool
	StandardName           string
}

// A Direction says whether a procedure reads a parameter, sets it, or both. For a
// callback, the procedure is the program's.
type Direction string

// The directions. Only one that changes the handle itself makes a handle InOut.
const (
	In    Direction = "in"
	Out   Direction = "out"
	InOut Direction = "inout"
)

// A Length is a number of elements. Without a Measure, Of is a number, a constant or an
// integer parameter. For a string it includes the null, and for one that is in it is a limit.
type Length struct {
	Measure Measure
	Of      string
}

// A Measure derives a length from a parameter. It is written as in peers(comm).
type Measure string

// The measures.
const (
	Terminated Measure = "null"      // up to a null pointer or character; takes no parameter
	Size       Measure = "size"      // of a communicator's local group
	Peers      Measure = "peers"     // the size, or that of the remote group if there is one
	Indegree   Measure = "indegree"  // in a communicator's topology
	Outdegree  Measure = "outdegree" // likewise
	Ndims      Measure = "ndims"     // of a communicator's Cartesian topology
	Datatypes  Measure = "datatypes" // how many a datatype was constructed from
	Sum        Measure = "sum"       // of an array
	Last       Measure = "last"      // an array's last element, or 0
	Own        Measure = "own"       // an array's element at the caller's rank
	Chars      Measure = "chars"     // an integer, which does not include the null
)

// Param returns the parameter with a name, or nil.
func (p *Procedure) Param(name string) *Param {
	if i := slices.IndexFunc(p.Params, func(a Param) bool { return a.Name == name }); i >= 0 {
		return &p.Params[i]
	}
	return nil
}

// Arguments returns the parameters but for a final "...".
func (p *Procedure) Arguments() []Param {
	return slices.DeleteFunc(slices.Clone(p.Params), func(a Param) bool { return a.Name == "..." })
}

// Prototype declares p under its name with the given prefix.
func (p *Procedure) Prototype(prefix string) string {
	var list []string
	for _, a := range p.Params {
		list = append(list, strings.TrimSpace(a.Qualifier+a.Base+" "+a.Stars+a.Name+a.Brackets))
	}
	if list == nil {
		list = []string{"void"}
	}
	return fmt.Sprintf("%s %s%s(%s)", p.Result, prefix, p.Name, strings.Join(list, ", "))
}

// IsPointer reports whether a is declared as a pointer or an array.
func (a Param) IsPointer() bool { return a.Stars+a.Brackets != "" }

// IsArray reports whether a has elements of its kind. Strings and the bytes behind a void pointer do not count.
func (a Param) IsArray() bool {
	if a.Kind == String {
		return len(a.Lengths) > 1
	}
	return a.Base != "void" && (len(a.Lengths) > 0 || a.Brackets != "")
}

// Wide reports whether a points at 8-byte integers.
func (a Param) Wide() bool {
	return a.IsPointer() && isIntegerType(a.Base) && a.Base != "int" && a.Base != "MPI_Fint"
}
