package fortran

import (
	"cmp"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// modules returns the source of the modules, with one of the two forms of mpi_f08.
func (g *generator) modules(f08 binding) string {
	sizeof := sizeofByType(true)
	if f08 == f08Descriptors {
		sizeof = sizeofByDescriptor()
	}
	handles, comparisons := g.handles()
	return fill(g.sources["modules.f90.in"], map[string]string{
		"COMMON_CONSTANTS": g.commonConstants(), "HANDLES": handles, "COMPARISONS": comparisons, "SIZEOF": sizeof,
		"CONSTANTS": g.ownConstants(legacy), "SENTINELS": sentinels(legacy), "PROCEDURES": g.legacyInterfaces(),
		"F08_CALLBACKS": g.callbackInterfaces(f08), "F08_CONSTANTS": g.ownConstants(f08),
		"F08_SENTINELS": sentinels(f08), "F08_PROCEDURES": g.f08Interfaces(f08),
	})
}

// handles returns the types of handles with their operators, and the functions behind those.
func (g *generator) handles() (declarations, functions string) {
	var d, f text
	for _, name := range g.handleTypes() {
		d.line("\n  type, bind(c) :: %s\n    integer(selected_int_kind(9)) :: MPI_VAL\n  end type", name)
		for _, o := range []struct{ operator, suffix string }{{"==", "_equal"}, {"/=", "_unequal"}} {
			d.line("  private :: %s\n  interface operator(%s)\n    module procedure %[1]s\n  end interface", name+o.suffix, o.operator)
			f.line("  elemental logical function %s(a, b)\n    type(%s), intent(in) :: a, b", name+o.suffix, name)
			f.line("    %s = a%%MPI_VAL %s b%%MPI_VAL\n  end function", name+o.suffix, o.operator)
		}
	}
	return d.String(), f.String()
}

var prefixes = []string{"", "P"}

func (g *generator) legacyInterfaces() string {
	var t text
	for _, p := range g.procedures {
		for _, prefix := range prefixes {
			switch name := prefix + p.Name; {
			case !legacy.has(p):
			case hasPointerForm(p):
				t.line("\n  interface %s", name)
				body{p, legacy, false}.write(&t, name)
				body{p, legacy, true}.write(&t, name+"_cptr")
				t.line("  end interface")
			default:
				t.line("\n  interface")
				body{p, legacy, false}.write(&t, name)
				t.line("  end interface")
			}
		}
	}
	return t.String()
}

func (g *generator) callbackInterfaces(b binding) string {
	var t text
	t.line("  abstract interface")
	for _, p := range g.callbacks {
		if b.has(p) {
			body{p, b, true}.write(&t, p.Name)
		}
	}
	t.line("  end interface")
	return t.String()
}

func (g *generator) f08Interfaces(b binding) string {
	var t text
	for _, p := range g.procedures {
		if generic := g.genericName(p); b.has(p) && generic != "" {
			for _, prefix := range prefixes {
				t.line("\n  interface %s", prefix+generic)
				body{p, b, true}.write(&t, prefix+b.specificName(p))
				t.line("  end interface")
			}
		}
	}
	return t.String()
}

// genericName returns the name by which mpi_f08 calls p. A large-count form shares that of the
// plain one, unless only their callbacks differ. It has none if its integers are no wider.
func (g *generator) genericName(p *spec.Procedure) string {
	if !p.Large {
		return p.Name
	}
	name := strings.TrimSuffix(p.Name, "_c")
	plain := g.procedures[slices.IndexFunc(g.procedures, func(q *spec.Procedure) bool { return q.Name == name })]
	switch {
	case !slices.EqualFunc(p.Params, plain.Params, func(a, b spec.Param) bool { return (a.Base == "int") == (b.Base == "int") }):
		return name
	case slices.ContainsFunc(p.Params, func(a spec.Param) bool { return a.Kind == spec.Callback }):
		return p.Name
	}
	return ""
}

// A body is the interface of one specific procedure.
type body struct {
	*spec.Procedure
	binding  binding
	pointers bool // an address that MPI returns is a TYPE(C_PTR)
}

// integerTypes has the Fortran types of C's numbers.
var integerTypes = map[string]string{
	"int": "integer", "MPI_Fint": "integer", "double": "double precision",
	"MPI_Aint": "integer(MPI_ADDRESS_KIND)", "MPI_Count": "integer(MPI_COUNT_KIND)", "MPI_Offset": "integer(MPI_OFFSET_KIND)",
}

func (b body) write(t *text, name string) {
	var names []string
	var declarations text
	for _, a := range parameters(b.Procedure) {
		names = append(names, a.StandardName)
		b.declare(&declarations, a)
	}
	if hasIerror(b.Procedure) {
		names = append(names, "ierror")
		if b.binding == legacy || b.Callback {
			declarations.line("      integer :: ierror")
		} else {
			declarations.line("      integer, optional, intent(out) :: ierror")
		}
	}
	unit := "subroutine"
	if isFunction(b.Procedure) {
		unit = "function"
		declarations.line("      %s :: %s", integerTypes[b.Result], name)
	}
	var rows []string
	for row := range slices.Chunk(names, 3) {
		rows = append(rows, strings.Join(row, ", "))
	}
	t.line("    %s %s(%s)", unit, name, strings.Join(rows, ", &\n        "))
	if strings.Contains(declarations.String(), "c_ptr") {
		t.line("      use, intrinsic :: iso_c_binding, only: c_ptr")
	}
	t.line("      import\n%s    end %s", &declarations, unit)
}

func (b body) declare(t *text, a spec.Param) {
	typeName, shape := b.typeOf(a)
	words := []string{typeName}
	if intent := b.intent(a); intent != "" {
		words = append(words, "intent("+string(intent)+")")
	}
	if a.Async && b.binding == f08Descriptors {
		words = append(words, "asynchronous")
	}
	// Without TARGET, gfortran assumes that no later call reaches the argument, ASYNCHRONOUS or not.
	if !b.Callback && (a.Async || a.Kind == spec.State) {
		words = append(words, "target")
	}
	t.line("      %s :: %s%s", strings.Join(words, ", "), a.StandardName, shape)
	if typeName == "type(*)" && shape == "(*)" {
		t.line("!GCC$ ATTRIBUTES NO_ARG_CHECK :: %s\n!DEC$ ATTRIBUTES NO_ARG_CHECK :: %[1]s\n!DIR$ IGNORE_TKR %[1]s", a.StandardName)
	}
}

// intent returns none for what may be a sentinel, and in the mpi module none for any output.
func (b body) intent(a spec.Param) spec.Direction {
	sentinel := a.Base == "void" && a.Kind == spec.Logical || isChoice(a) || a.Kind == "weight" || a.IsArray() && a.Kind == "error" ||
		a.Kind == spec.Status && a.Sentinels != nil
	if b.Callback || a.Kind == spec.Callback || a.Direction != spec.In && (sentinel || b.binding == legacy) {
		return ""
	}
	return a.Direction
}

func (b body) typeOf(a spec.Param) (name, shape string) {
	f08 := b.binding != legacy
	if a.IsArray() {
		shape = "(*)"
	}
	switch {
	case isChoice(a) && b.Callback:
		return "type(c_ptr), value", ""
	case isChoice(a) && b.binding == f08Descriptors:
		return "type(*)", "(..)"
	case isChoice(a), isDetached(a) && !f08, a.Kind == spec.Logical && a.Base == "void":
		return "type(*)", "(*)"
	case a.Kind == spec.Returned && b.pointers:
		return "type(c_ptr)", ""
	case a.Base == "void" && b.MPI1:
		return "integer", ""
	case a.Base == "void":
		return integerTypes["MPI_Aint"], ""
	case a.Kind == spec.Callback && f08:
		return "procedure(" + a.Base + ")", ""
	case a.Kind == spec.Callback:
		return "external", ""
	case a.Kind == spec.Status && (f08 || a.Base == "MPI_F08_status"):
		return "type(MPI_Status)", shape
	case a.Kind == spec.Status && a.IsArray():
		return "integer", "(MPI_STATUS_SIZE, *)"
	case a.Kind == spec.Status:
		return "integer", "(MPI_STATUS_SIZE)"
	case a.Kind == spec.Handle && f08:
		return "type(" + a.Base + ")", shape
	case a.Kind == spec.Logical:
		return "logical", shape
	case a.Kind == spec.String && len(a.Lengths) == 3:
		return "character(len=*)", "(" + a.Lengths[0].Of + ", *)"
	case a.Kind == spec.String:
		return "character(len=*)", shape
	case len(a.Lengths) == 2:
		shape = "(" + a.Lengths[1].Of + ", *)"
	}
	return cmp.Or(integerTypes[a.Base], "integer"), shape
}
