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
	Result   string
	Params   []Param
	Large    bool
	Anytime  bool // may be called while MPI is not initialised
	Callback bool // a function type, not a function

	Stem string // the procedure that this is another name or form of, if any
	Form string // how it is derived from that, as in Nonblocking
}

// A Param is one parameter of a procedure.
type Param struct {
	Qualifier, Base, Stars, Name, Brackets string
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

// Wide reports whether a points at 8-byte integers.
func (a Param) Wide() bool {
	return a.Stars+a.Brackets != "" && slices.Contains([]string{"MPI_Count", "MPI_Aint", "MPI_Offset"}, a.Base)
}
