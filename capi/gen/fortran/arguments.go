package fortran

import (
	"fmt"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// A conversion is the C that takes one argument from Fortran to the C procedure, and back.
type conversion struct {
	parameter     string // as Fortran passes it
	value         string // as C takes it
	before, after string // statements around the call, whose result is code
}

// convert returns the conversion of a, which is not only C's. A local procedure takes callbacks and states as they are.
func (l library) convert(p *spec.Procedure, a spec.Param, local bool) (conversion, error) {
	// Each of these expands $ to the parameter's name.
	c, err := conversion{}, error(nil)
	switch a.Kind {
	case spec.Buffer, spec.Memory, spec.Returned:
		c = conversion{parameter: "void *$", value: "$"}
		if isDetached(a) {
			c.after = "*(void **)$ = buffer_to_fortran(*(void **)$);"
		} else if slices.Contains(a.Sentinels, "MPI_BUFFER_AUTOMATIC") {
			c.value = "attached_from_fortran($)"
		}
	case spec.Status:
		c = conversion{parameter: "void *$", value: "status_from_fortran($)"}
	case spec.Callback:
		c = conversion{parameter: "fortran_procedure *$", value: "$"}
		if !local {
			c.value = "CALLBACK_FROM_FORTRAN(" + a.Base + ", $)"
		}
	case spec.Attribute, spec.State:
		c = convertAttribute(p, a)
		if a.Kind == spec.State && !local {
			err = fmt.Errorf("its callbacks need local_%s in capi/fortran/local.h", p.Name)
		}
	case spec.Handle:
		if l.plainHandles && a.Base != "MPI_File" {
			c = convertInteger(a)
		} else {
			c, err = convertHandle(a)
		}
	case spec.String:
		c = convertString(p, a)
	default:
		c = convertInteger(a)
	}
	named := strings.NewReplacer("$", a.Name).Replace
	return conversion{named(c.parameter), named(c.value), named(c.before), named(c.after)}, err
}

func convertAttribute(p *spec.Procedure, a spec.Param) conversion {
	c := conversion{parameter: "MPI_Aint *$", value: "$"}
	if p.MPI1 {
		c.parameter = "MPI_Fint *$"
	}
	switch {
	case a.Kind == spec.State:
	case a.Direction == spec.In:
		c.value = "(void *)(MPI_Aint)*$"
	default:
		c.before, c.value, c.after = "void *c_$;", "&c_$", whenSet(a)+" *$ = (MPI_Aint)c_$;"
	}
	return c
}

// whenSet returns the start of a statement that runs if the call has set a.
func whenSet(a spec.Param, conditions ...string) string {
	if a.If != "" {
		conditions = append(conditions, "*"+a.If)
	}
	return "if (" + strings.Join(append([]string{"code == MPI_SUCCESS"}, conditions...), " && ") + ")"
}

func convertInteger(a spec.Param) conversion {
	c := conversion{parameter: a.Base + " *$", value: "$"}
	switch {
	case !a.IsPointer() && a.Kind == "keyval":
		c.value = "keyval_from_fortran(*$)"
	case !a.IsPointer():
		c.value = "*$"
	case a.Kind == spec.Index && a.IsArray():
		c.before = "*" + a.Filled.Of + " = MPI_UNDEFINED;"
		c.after = "for (int i = 0; i < *" + a.Filled.Of + "; i++) $[i]++;"
	case a.Kind == spec.Index:
		c.before, c.after = "*$ = MPI_UNDEFINED;", "*$ = index_to_fortran(*$);"
	case a.Kind == spec.Capacity:
		c.before, c.value, c.after = "int c_$ = capacity_from_fortran(*$);", "&c_$", "if (c_$ != capacity_from_fortran(*$)) *$ = capacity_to_fortran(c_$);"
	case a.Kind == "weight", slices.Contains(a.Sentinels, "MPI_ERRCODES_IGNORE"):
		c.value = "array_from_fortran($)"
	case len(a.Lengths) == 2:
		c.value = "(void *)$"
	}
	return c
}

func convertHandle(a spec.Param) (conversion, error) {
	from := func(number string) string { return "HANDLE_FROM_FORTRAN(" + a.Base + ", " + number + ")" }
	to := func(handle string) string { return "HANDLE_TO_FORTRAN(" + a.Base + ", " + handle + ")" }
	null := strings.ToUpper(a.Base) + "_NULL"
	c := conversion{parameter: "MPI_Fint *$", value: from("*$")}
	switch {
	case a.IsArray():
		length, err := lengthOf(a)
		if err != nil {
			return c, err
		}
		first := from("$[i]")
		switch a.Direction {
		case spec.Out:
			first, c.after = null, "EACH(c_$) if (c_$[i] != "+null+") $[i] = "+to("c_$[i]")+";\n    "
		case spec.InOut:
			c.after = "EACH(c_$) $[i] = " + to("c_$[i]") + ";\n    "
		}
		c.before = "TEMPORARY(" + a.Base + ", c_$, " + length + ");\n    EACH(c_$) c_$[i] = " + first + ";"
		c.value, c.after = "c_$", c.after+"RELEASE(c_$);"
	case a.IsPointer():
		if a.Direction == spec.Out {
			c.value = null
		}
		c.before, c.value = a.Base+" c_$ = "+c.value+";", "&c_$"
		if a.Direction != spec.In {
			c.after = "*$ = " + to("c_$") + ";"
		}
	}
	return c, nil
}

const communicator = "HANDLE_FROM_FORTRAN(MPI_Comm, *comm)"

// lengthOf returns the number of those elements of an array that mean something on this rank.
func lengthOf(a spec.Param) (string, error) {
	length := "*" + a.Lengths[0].Of
	switch measure := a.Lengths[0].Measure; measure {
	case "":
	case spec.Peers, spec.Indegree, spec.Outdegree:
		length = "length_" + string(measure) + "(" + communicator + ")"
	default:
		return "", fmt.Errorf("capi/fortran/lengths.c cannot measure %s", measure)
	}
	if a.Unless != "" {
		length = a.Unless + " == MPI_IN_PLACE ? 0 : " + length
	}
	return atRoot(a, length), nil
}

func atRoot(a spec.Param, value string) string {
	if a.At == "" {
		return value
	}
	return "is_root(" + communicator + ", *" + a.At + ") ? " + value + " : 0"
}

func convertString(p *spec.Procedure, a spec.Param) conversion {
	c := conversion{parameter: "char *$", value: "c_$", after: "free(c_$);"}
	switch outer := a.Lengths[0]; {
	case len(a.Lengths) == 3:
		c.before, c.after = "char ***c_$ = "+atRoot(a, "argvs_from_fortran($, $_length, *"+outer.Of+")")+";", "free_argvs(c_$);"
	case a.IsArray() && outer.Measure == spec.Terminated:
		c.before, c.after = "char **c_$ = "+atRoot(a, "argv_from_fortran($, $_length)")+";", "free_strings(c_$);"
	case a.IsArray():
		c.before, c.after = "char **c_$ = "+atRoot(a, "strings_from_fortran($, $_length, *"+outer.Of+")")+";", "free_strings(c_$);"
	case a.Direction == spec.In:
		c.before = fmt.Sprintf("char *c_$ = string_from_fortran($, $_length, %t);", a.Stripped)
	default:
		capacity, conditions := outer.Of, []string(nil)
		if length := p.Param(capacity); length != nil {
			if capacity = "*" + capacity; length.Kind == spec.Capacity {
				conditions = []string{"$_capacity > 0"}
			}
		}
		c.before = "MPI_Count $_capacity = " + capacity + ";\n    char *c_$ = string_room($_capacity);"
		c.after = whenSet(a, conditions...) + " string_to_fortran($, $_length, c_$);\n    " + c.after
	}
	return c
}
