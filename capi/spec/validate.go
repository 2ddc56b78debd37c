package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// constantNames has the name of each constant of the ABI.
var constantNames = sync.OnceValues(func() (map[string]bool, error) {
	groups, err := Groups()
	names := map[string]bool{}
	for _, g := range groups {
		for _, c := range g.Constants {
			names[c.Name] = true
		}
	}
	return names, err
})

// validate returns an error if a parameter is not fully described, or contradicts its C type.
func (p *Procedure) validate() error {
	constants, err := constantNames()
	for _, a := range p.Arguments() {
		if err := cmp.Or(a.checkType(), p.checkReferences(a, constants)); err != nil {
			return fmt.Errorf("%s: %s: %w", p.Name, a.Name, err)
		}
	}
	return err
}

func (a Param) checkType() error {
	implied, dimensions := kindOfType(a.Base), len(a.Stars)+strings.Count(a.Brackets, "[")
	untypedLogical := a.Base == "void" && a.Kind == Logical // of any size, in MPI_Abi_set_fortran_booleans
	switch {
	case a.Kind == "":
		return errors.New("it has no kind")
	case implied != "" && a.Kind != implied, implied == "" && a.Base != "void" && !a.Kind.IsInteger(),
		a.Base == "void" && !a.Kind.isUntyped() && !untypedLogical:
		return fmt.Errorf("a %s cannot be of kind %s", a.Base, a.Kind)
	case a.Direction != In && (!a.IsPointer() || a.Qualifier != ""):
		return fmt.Errorf("it cannot be %s", a.Direction)
	case a.Direction == In && (a.If != "" || a.Filled != Length{}):
		return errors.New("only an output can have if or filled")
	case len(a.Lengths) > dimensions, len(a.Lengths) < dimensions && (a.Brackets != "" || a.Kind == String || a.Qualifier != "" && isIntegerType(a.Base)):
		return fmt.Errorf("it has %d lengths for %d dimensions", len(a.Lengths), dimensions)
	case (a.Kind == Buffer) != (a.Count != Length{} && a.Datatype != ""):
		return errors.New("a buffer, and nothing else, has a count and a datatype")
	}
	return nil
}

func (p *Procedure) checkReferences(a Param, constants map[string]bool) error {
	for _, l := range append([]Length{a.Count, a.Filled}, a.Lengths...) {
		if l != (Length{}) && !p.hasLength(l, constants) {
			return fmt.Errorf("the length %s(%s) names nothing that fits", l.Measure, l.Of)
		}
	}
	for _, name := range a.Sentinels {
		if !constants[name] {
			return fmt.Errorf("there is no constant %s", name)
		}
	}
	for _, r := range []struct {
		name  string
		kinds []Kind
	}{{a.If, []Kind{Logical}}, {a.At, []Kind{Rank}}, {a.Unless, []Kind{Buffer, Handle}}} {
		if other := p.Param(r.name); r.name != "" && (other == nil || !slices.Contains(r.kinds, other.Kind)) {
			return fmt.Errorf("%s is no parameter of kind %s", r.name, r.kinds)
		}
	}
	return nil
}

func (p *Procedure) hasLength(l Length, constants map[string]bool) bool {
	of := p.Param(l.Of)
	if of == nil {
		_, err := strconv.Atoi(l.Of)
		return l == Length{Measure: Terminated} || l.Measure == "" && (err == nil || constants[l.Of])
	}
	counts := slices.Contains([]Kind{Count, Capacity, Integer}, of.Kind)
	switch l.Measure {
	case "", Chars:
		return counts
	case Sum, Last, Own:
		return counts && of.IsArray()
	case Size, Peers, Indegree, Outdegree, Ndims:
		return of.Base == "MPI_Comm"
	case Datatypes:
		return of.Base == "MPI_Datatype"
	}
	return false
}
