package fortran

import (
	"slices"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// margin starts a statement that is valid in fixed and in free form.
const margin = "      "

// handleTypes returns the types of handles, which have the same names in C and in mpi_f08.
func (g *generator) handleTypes() (types []string) {
	for _, p := range g.procedures {
		for _, a := range p.Params {
			if a.Kind == spec.Handle && !slices.Contains(types, a.Base) {
				types = append(types, a.Base)
			}
		}
	}
	return types
}

// commonConstants declares the constants that are the same in all three bindings.
func (g *generator) commonConstants() string {
	var t text
	for _, c := range []string{
		"MPI_INTEGER_KIND = SELECTED_INT_KIND(9)", "MPI_ADDRESS_KIND = SELECTED_INT_KIND(18)",
		"MPI_OFFSET_KIND = SELECTED_INT_KIND(18)", "MPI_COUNT_KIND = SELECTED_INT_KIND(18)",
		"MPI_STATUS_SIZE = 8", "MPI_SOURCE = 1", "MPI_TAG = 2", "MPI_ERROR = 3",
	} {
		t.line(margin+"INTEGER, PARAMETER :: %s", c)
	}
	for _, group := range g.constants {
		for _, c := range group.Constants {
			switch {
			case strings.HasPrefix(c.Name, "MPI_T_") || strings.HasPrefix(c.Name, "MPI_F_"): // only for C
			case group.Cast == "":
				t.line(margin+"INTEGER, PARAMETER :: %s = %s", c.Name, c.Value)
			case group.Cast == "MPI_Offset":
				t.line(margin+"INTEGER(MPI_OFFSET_KIND) %s\n"+margin+"PARAMETER (%[1]s = %s)", c.Name, c.Value)
			}
		}
	}
	return t.String()
}

// widened has the datatypes that take the place of those of a default REAL, if a flag gives that 8 bytes.
var widened = map[string]string{"MPI_REAL": "MPI_REAL8", "MPI_COMPLEX": "MPI_COMPLEX16", "MPI_2REAL": "MPI_2DOUBLE_PRECISION"}

// realIsWide is 1 if a default REAL has 8 bytes, and else 0. mpif.h shares its names with the
// program, so this avoids the intrinsics that variables are called after, such as KIND.
const realIsWide = "(MAXEXPONENT(0.0)-128)/896"

// removedConstants has the values that mpi.h gives them.
var removedConstants = []string{
	"MPI_LB = 1022", "MPI_UB = 1023", "MPI_COMBINER_HINDEXED_INTEGER = 1", "MPI_COMBINER_HVECTOR_INTEGER = 2", "MPI_COMBINER_STRUCT_INTEGER = 3",
}

// ownConstants declares the handles, the predefined callbacks and the other constants that differ between bindings.
func (g *generator) ownConstants(b binding) string {
	var t text
	supported := strings.ToUpper(strconv.FormatBool(b == f08Descriptors))
	t.line(margin+"LOGICAL, PARAMETER :: MPI_SUBARRAYS_SUPPORTED = .%s.", supported)
	t.line(margin+"LOGICAL, PARAMETER :: MPI_ASYNC_PROTECTS_NONBLOCKING = .%s.", supported)
	handles := g.handleTypes()
	for _, group := range g.constants {
		callback := g.callbackOf(group)
		for _, c := range group.Constants {
			switch isHandle := slices.Contains(handles, group.Cast); {
			case isHandle && b == legacy:
				t.line(margin+"INTEGER %s\n"+margin+"PARAMETER (%[1]s = %s)", c.Name, handleValue(group, c))
			case isHandle:
				t.line("  type(%s), parameter :: %s = %[1]s(%[3]s)", group.Cast, c.Name, handleValue(group, c))
			case callback == nil || !b.has(callback):
			case b == legacy:
				t.line(margin+"EXTERNAL %s", c.Name)
			default:
				t.line("  procedure(%s) :: %s", callback.Name, c.Name)
			}
		}
	}
	if b == legacy {
		for _, c := range removedConstants {
			t.line(margin+"INTEGER, PARAMETER :: %s", c)
		}
	}
	return t.String()
}

// handleValue returns an expression in decimal.
func handleValue(group spec.Group, c spec.Constant) string {
	number := func(c spec.Constant) int {
		n, _ := strconv.ParseInt(c.Value, 0, 32) // the C compiler has the same text, and reports a bad one
		return int(n)
	}
	value := strconv.Itoa(number(c))
	if i := slices.IndexFunc(group.Constants, func(other spec.Constant) bool { return other.Name == widened[c.Name] }); i >= 0 {
		value += "+" + strconv.Itoa(number(group.Constants[i])-number(c)) + "*" + realIsWide
	}
	return value
}

// sentinels declares the common blocks of capi/front/standard/sentinels.h.
func sentinels(b binding) string {
	var t text
	block := func(name, declaration string, members ...string) {
		for _, member := range members {
			bare, _, _ := strings.Cut(member, "(")
			t.line(margin+"%s :: %s\n"+margin+"COMMON /%s/ %s", declaration, member, name, bare)
		}
	}
	block("COVEYBUFFERS", "INTEGER, TARGET", "MPI_BOTTOM", "MPI_IN_PLACE", "MPI_BUFFER_AUTOMATIC")
	block("COVEYARRAYS", "INTEGER", "MPI_ERRCODES_IGNORE(1)", "MPI_UNWEIGHTED(1)", "MPI_WEIGHTS_EMPTY(1)")
	block("COVEYSTRINGS", "CHARACTER", "MPI_ARGV_NULL(1)", "MPI_ARGVS_NULL(1,1)")
	if b == legacy {
		block("COVEYSTATUSES", "INTEGER", "MPI_STATUS_IGNORE(MPI_STATUS_SIZE)", "MPI_STATUSES_IGNORE(MPI_STATUS_SIZE,1)")
	} else {
		block("COVEYSTATUSES", "TYPE(MPI_Status)", "MPI_STATUS_IGNORE", "MPI_STATUSES_IGNORE(1)")
	}
	return t.String()
}
