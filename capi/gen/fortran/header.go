package fortran

import (
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// header returns mpif.h.
func (g *generator) header() string {
	return fill(g.sources["mpif.h.in"], map[string]string{
		"COMMON_CONSTANTS": g.commonConstants(), "CONSTANTS": g.ownConstants(legacy),
		"SENTINELS": sentinels(legacy), "SIZEOF": sizeofByType(false),
	})
}

// needsUncheckedInterface reports whether correct programs call p with arguments of several types.
func needsUncheckedInterface(p *spec.Procedure) bool {
	return legacy.has(p) && slices.ContainsFunc(p.Params, func(a spec.Param) bool { return isChoice(a) || isDetached(a) })
}

// uncheckedName returns the name of the procedure that passes its call on to p.
func uncheckedName(p *spec.Procedure) string { return "MPIF" + strings.TrimPrefix(p.Name, "MPI") }

// uncheckedInterfaces returns what mpifort adds to mpif.h for gfortran, which otherwise refuses a
// file that passes one procedure buffers of two types. A profiler's own MPI_SEND may include a
// generic interface of that name, but no specific one. So the specific name is another.
func (g *generator) uncheckedInterfaces() string {
	var t text
	for _, p := range g.procedures {
		if !needsUncheckedInterface(p) {
			continue
		}
		var all, unchecked, arrays, strs []string // named by letters, so that no line needs a continuation
		for i, a := range parameters(p) {
			name := string(rune('A' + i))
			if all = append(all, name); a.Kind == spec.String {
				strs = append(strs, name)
				continue
			}
			if unchecked = append(unchecked, name); a.IsPointer() {
				arrays = append(arrays, name+"(*)")
			}
		}
		if hasIerror(p) {
			all, unchecked = append(all, "Z"), append(unchecked, "Z")
		}
		t.line(margin+"INTERFACE %s", strings.ToUpper(p.Name))
		t.line(margin+"SUBROUTINE %s(%s)", strings.ToUpper(uncheckedName(p)), strings.Join(all, ","))
		t.line("!GCC$ ATTRIBUTES NO_ARG_CHECK :: %s", strings.Join(unchecked, ","))
		t.line(margin+"INTEGER %s", strings.Join(unchecked, ","))
		t.line(margin+"TARGET %s", strings.Join(arrays, ","))
		for _, name := range strs {
			t.line(margin+"CHARACTER(*) %s", name)
		}
		t.line(margin + "END SUBROUTINE\n" + margin + "END INTERFACE")
	}
	return t.String()
}
