package cmdline

import (
	"slices"
	"strings"
)

// The flags of "go build". The launcher has its own -n, -v and -x. It also chooses the
// directory and reads the output, which rules out -C and -json.
const (
	buildSwitches = "-race -cover -msan -asan -trimpath -a -buildvcs -linkshared -modcacherw -work"
	buildValues   = "-tags -gcflags -ldflags -covermode -coverpkg -pgo -mod -modfile -overlay -p " +
		"-asmflags -buildmode -compiler -gccgoflags -installsuffix -pkgdir -toolexec"
)

// buildOptions pass each flag on as one word, for the go command to check.
func (p *parser) buildOptions() (options []option) {
	for name := range strings.FieldsSeq(buildSwitches + " " + buildValues) {
		o := option{names: name, operands: "VALUE", verbatim: true, apply: func(v []string) error {
			p.spec.BuildFlags = append(p.spec.BuildFlags, strings.Join(append([]string{name}, v...), "="))
			return nil
		}}
		if slices.Contains(strings.Fields(buildSwitches), name) {
			o.operands, o.isSwitch = "", true
		}
		options = append(options, o)
	}
	return options
}
