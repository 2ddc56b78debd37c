package front

import (
	"fmt"
	"slices"

	"github.com/covey-mpi/covey/capi/spec"
)

// A conversion says how one value of a parameter differs between the ABIs.
type conversion struct {
	standard string // its C type in the standard ABI
	in, out  string // formats of C expressions, given a value
}

// conversionOf returns that of a's values or elements, or false if they mean the same in both ABIs.
func (t *translator) conversionOf(a spec.Param) (conversion, bool) {
	integer := func(name string) (conversion, bool) {
		return conversion{a.Base, name + "_in(%s)", name + "_out(%s)"}, true
	}
	mapped := func(name string) bool { return len(t.mappings[name].in) > 0 }
	accepts := func(name string) bool {
		return slices.ContainsFunc(a.Sentinels, func(s string) bool { return slices.Contains(sentinelSets[name], s) })
	}
	switch {
	case a.Kind == spec.Handle && isHandleType(a.Base):
		return conversion{"intptr_t", "HANDLE_IN(" + a.Base + ", %s)", "HANDLE_OUT(" + a.Base + ", %s)"}, true
	case a.Base == "MPI_T_pvar_handle" && !a.IsPointer():
		return conversion{in: "pvar_in((intptr_t)%s)"}, true
	case a.Kind == "error":
		return integer("error")
	case slices.Contains(a.Sentinels, "MPI_DISTRIBUTE_DFLT_DARG"):
		return integer("darg")
	case accepts("displacement"):
		return integer("displacement")
	case a.Kind == spec.Rank || a.Kind == spec.Tag:
		// Without a sentinel every negative value is invalid, or is never a result.
		if accepts(string(a.Kind)) || !a.IsPointer() {
			return integer(string(a.Kind))
		}
	case a.Kind != "weight" && len(spec.Constants[a.Kind]) > 0 && mapped(string(a.Kind)) && a.Kind.IsInteger():
		return integer(string(a.Kind))
	}
	return conversion{}, false
}

// An argument is the C that hands one parameter to the engine.
type argument struct {
	before, word, after string // the statements before the call, the value, and those after it
}

// argument converts a, which is parameter i of p.
func (t *translator) argument(p *spec.Procedure, i int, a spec.Param) argument {
	name, temporary := a.Name, a.Name+"_standard"
	plain := argument{word: name}
	switch {
	case a.Kind == spec.Status:
		return statusArgument(p, a)
	case a.Kind == spec.Callback:
		return argument{word: fmt.Sprintf("covey_adapt(%s, adapt_%s)", name, a.Base)}
	case a.Kind == spec.Buffer || a.Kind == spec.Memory:
		return argument{word: "buffer_in((intptr_t)" + name + ")"}
	case a.Kind == "weight":
		return argument{word: "weight_in((intptr_t)" + name + ")"}
	case a.Kind == spec.Returned && len(a.Sentinels) > 0:
		plain.after = fmt.Sprintf("if (!code) *(intptr_t *)%s = buffer_out(*(intptr_t *)%[1]s);", name)
	case a.Kind == spec.Attribute && a.Direction == spec.Out:
		plain.after = fmt.Sprintf("if (!code && *%s) attribute_out(words[%d], %s);", a.If, i-1, name)
	case a.Kind == spec.Contents:
		plain.after = fmt.Sprintf("if (!code) contents_out(datatype, %s);", name)
	case a.Kind == "error" && a.IsArray():
		// Only the engine knows the length, which it stores in the argument's word.
		plain.after = fmt.Sprintf("if (code && words[%d] != (int64_t)%s) errors_out(%[2]s, words[%[1]d]);", i, name)
	case a.Kind == spec.String && a.Direction == spec.Out:
		return t.stringArgument(p, a)
	default:
		c, differs := t.conversionOf(a)
		switch {
		case !differs:
		case a.IsArray():
			return arrayArgument(p, a, c)
		case !a.IsPointer():
			return argument{word: fmt.Sprintf(c.in, name)}
		default:
			first := "UNSET"
			if a.Direction != spec.Out {
				first = fmt.Sprintf("%s ? %s : 0", name, fmt.Sprintf(c.in, "*"+name))
			}
			return argument{
				fmt.Sprintf("%s %s_first = %s, %s = %[2]s_first;", c.standard, name, first, temporary),
				fmt.Sprintf("(%s ? &%s : NULL)", name, temporary),
				storeIf(a, fmt.Sprintf("%s != %s_first", temporary, name), "*"+name, fmt.Sprintf(c.out, temporary)),
			}
		}
	}
	return plain
}

func storeIf(a spec.Param, changed, place, value string) string {
	if a.Direction == spec.In {
		return ""
	}
	return fmt.Sprintf("if (%s) %s = %s;", changed, place, value)
}

func arrayArgument(p *spec.Procedure, a spec.Param, c conversion) argument {
	temporary := a.Name + "_standard"
	element, own := temporary+"[i]", a.Name+"[i]"
	first, store := fmt.Sprintf(c.in, own), fmt.Sprintf("%s = %s;", own, fmt.Sprintf(c.out, element))
	switch a.Direction {
	case spec.In:
		store = ";"
	case spec.Out:
		first, store = "UNSET", fmt.Sprintf("if (%s != UNSET) %s", element, store)
	case spec.InOut:
	}
	return argument{
		fmt.Sprintf("TEMPORARY(%s, %s, %s ? %s : 0);\n    EACH(%[2]s) %[5]s = %[6]s;", c.standard, temporary, a.Name, length(p, a), element, first),
		fmt.Sprintf("(%s ? %s : NULL)", a.Name, temporary),
		fmt.Sprintf("EACH(%s) %s\n    RELEASE(%[1]s);", temporary, store),
	}
}

// length returns the number of elements of an array that the call uses.
func length(p *spec.Procedure, a spec.Param) string {
	n := a.Lengths[0].Of
	if measure := a.Lengths[0].Measure; measure != "" {
		n = fmt.Sprintf("length_%s(%s)", measure, n)
	} else if p.Param(n).IsPointer() {
		n = fmt.Sprintf("(%s ? *%[1]s : 0)", n)
	}
	if a.At != "" {
		n = fmt.Sprintf("(is_root(comm, %s) ? %s : 0)", a.At, n)
	}
	if a.Unless != "" {
		n = fmt.Sprintf("(%s == MPI_IN_PLACE ? 0 : %s)", a.Unless, n)
	}
	return n
}

func statusArgument(p *spec.Procedure, a spec.Param) argument {
	name, temporary := a.Name, a.Name+"_standard"
	if a.IsArray() {
		return argument{
			fmt.Sprintf("TEMPORARY(struct standard_status, %s, is_status(%s) ? %s : 0);\n    EACH(%[1]s) status_unset(&%[1]s[i]);", temporary, name, length(p, a)),
			fmt.Sprintf("(is_status(%s) ? %s : NULL)", name, temporary),
			fmt.Sprintf("EACH(%s) status_out(&%s[i], &%[1]s[i]);\n    RELEASE(%[1]s);", temporary, name),
		}
	}
	arg := argument{
		fmt.Sprintf("struct standard_status %s;\n    status_unset(&%[1]s);", temporary),
		fmt.Sprintf("(is_status(%s) ? &%s : NULL)", name, temporary),
		fmt.Sprintf("if (is_status(%s)) status_out(%[1]s, &%s);", name, temporary),
	}
	if a.Direction != spec.Out {
		arg.before += fmt.Sprintf("\n    if (is_status(%s)) status_in(&%s, %[1]s);", name, temporary)
	}
	if a.Direction == spec.In {
		arg.after = ""
	}
	return arg
}

// stringArgument gives the engine the room that the standard ABI promises, if the front's is less.
func (t *translator) stringArgument(p *spec.Procedure, a spec.Param) argument {
	limit := a.Lengths[0].Of
	if v := t.Values[limit]; v.Number >= v.Standard {
		return argument{word: a.Name}
	}
	temporary, length := a.Name+"_standard", "NULL"
	if p.Param("resultlen") != nil {
		length = "resultlen"
	}
	return argument{
		fmt.Sprintf("char %s[STANDARD_%s];", temporary, limit),
		fmt.Sprintf("(%s ? %s : NULL)", a.Name, temporary),
		fmt.Sprintf("if (!code) string_out(%s, %s, %s, %s);", a.Name, limit, temporary, length),
	}
}
