package fortran

import (
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// callbackOf returns the type of the predefined callbacks in a group of constants, or nil.
func (g *generator) callbackOf(group spec.Group) *spec.Procedure {
	if i := slices.IndexFunc(g.callbacks, func(p *spec.Procedure) bool { return p.Name+"*" == group.Cast }); i >= 0 {
		return g.callbacks[i]
	}
	return nil
}

// predefinedFunction returns the function of capi/fortran/predefined.h for a constant such as MPI_DUP_FN.
func predefinedFunction(name string, callback *spec.Procedure) string {
	switch {
	case strings.HasSuffix(name, "_NULL_COPY_FN"):
		return "null_copy"
	case strings.HasSuffix(name, "_NULL_DELETE_FN"):
		return "null_delete"
	case !strings.HasSuffix(name, "_DUP_FN"):
		return "no_conversion"
	case callback.MPI1:
		return "dup_narrow"
	}
	return "dup_wide"
}

// writePredefined exports the predefined callbacks.
func (g *generator) writePredefined(t *text, l library) {
	var nulls []string
	for _, group := range g.constants {
		callback := g.callbackOf(group)
		if callback == nil || !l.has(callback) {
			continue
		}
		for _, c := range group.Constants {
			symbols := append(l.symbols(legacy, c.Name), l.symbols(legacy, "P"+c.Name)...)
			if l.callbackModule != "" && !callback.MPI1 {
				symbols = append(symbols, inModule(l.callbackModule, c.Name))
			}
			function := predefinedFunction(c.Name, callback)
			t.line("#undef %s", c.Name)
			if t.export(function, symbols...); function == "no_conversion" {
				nulls = append(nulls, symbols...)
			}
		}
	}
	t.line("fortran_procedure *const null_conversions[] = {%s, NULL};", strings.Join(nulls, ", "))
}
