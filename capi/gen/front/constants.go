package front

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// Constants returns the definitions of a front's mpi.h.
func Constants(f spec.Front) string {
	var b strings.Builder
	declared := map[string]bool{}
	for _, g := range f.Groups {
		if g.Enum != "" {
			fmt.Fprintf(&b, "typedef int %s;\n", g.Enum)
		}
		for _, c := range g.Constants {
			v := f.Values[c.Name]
			value := fmt.Sprint(v.Number)
			switch {
			case v.Variable:
				fmt.Fprintf(&b, "extern %s const %s;\n", g.Cast, c.Name)
				continue
			case v.Symbol != "" && isHandleType(g.Cast):
				if value = "&" + v.Symbol; !declared[v.Symbol] {
					fmt.Fprintf(&b, "extern struct predefined %s;\n", v.Symbol)
				}
				declared[v.Symbol] = true
			case v.Symbol != "":
				value = "(void *)" + v.Symbol
			}
			fmt.Fprintf(&b, "#define %s ((%s)%s)\n", c.Name, cmp.Or(g.Cast, "int"), value)
		}
	}
	return b.String()
}

// isHandleType reports whether a C type is that of a handle, outside the tools interface.
func isHandleType(name string) bool {
	return strings.HasPrefix(name, "MPI_") && !strings.HasPrefix(name, "MPI_T_") && !strings.HasSuffix(name, "*") && name != "MPI_Offset"
}

// writeVariables defines the constants that programs read from the library.
func (t *translator) writeVariables(b *bytes.Buffer) {
	for _, g := range t.Groups {
		for _, c := range g.Constants {
			if t.Values[c.Name].Variable {
				fmt.Fprintf(b, "%s const %s = (%[1]s)%[3]s;\n", g.Cast, c.Name, c.Value)
			}
		}
	}
}

// values returns values.h: the standard's constants, and the conversions of each kind of integer and handle.
func (t *translator) values() []byte {
	b := bytes.NewBufferString(generated + "#ifndef COVEY_VALUES_H\n#define COVEY_VALUES_H\n\n#include <stdint.h>\n\n")
	objects := map[string]string{}
	for _, g := range t.Groups {
		for _, c := range g.Constants {
			fmt.Fprintf(b, "#define STANDARD_%s (%s)\n", c.Name, c.Value)
			if symbol := t.Values[c.Name].Symbol; symbol != "" && isHandleType(g.Cast) {
				objects[symbol] = fmt.Sprintf(" \\\n    X(%s, %s, %s)", g.Cast, symbol, c.Value)
			}
		}
	}
	b.WriteString("\n#define EACH_OBJECT(X)")
	for _, symbol := range sortedKeys(objects) {
		b.WriteString(objects[symbol])
	}
	b.WriteString("\n")
	for _, name := range sortedKeys(t.mappings) {
		t.mappings[name].write(b, name)
	}
	b.WriteString("\n#endif\n")
	return b.Bytes()
}
