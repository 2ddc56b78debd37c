//go:build cgo && linux

package pmix

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var headerFlags = flag.String("cflags", "", "the compiler's options for finding pmix.h, in place of pkg-config's")

var (
	ownName  = regexp.MustCompile(`\b(pmix|PMIX)_`)
	constant = regexp.MustCompile(`(?m)^#define (\w+) (.)`)
	layout   = regexp.MustCompile(`(?s)typedef struct \{\n(.*?)\n\} (\w+);`)
	member   = regexp.MustCompile(`(?m)^( +).*?(\w+)(\[.*\])?;$`)
)

// comparison returns a C program that fails where abi.h differs from pmix.h. The types and constants
// get a prefix. The prototypes stay as they are, so that the compiler compares them with the real ones.
func comparison(abi string) (program string, checks int) {
	var text strings.Builder
	text.WriteString("#include <pmix.h>\n#include <stdio.h>\n#include <string.h>\n")
	for line := range strings.Lines(abi) {
		if !strings.Contains(line, "PMIx_") {
			line = ownName.ReplaceAllString(line, "own_$0")
		}
		text.WriteString(line)
	}
	text.WriteString("int main(void) {\nint differences = 0;\n")
	same := func(format string, args ...any) {
		fmt.Fprintf(&text, "if (!(%s)) differences = puts(%[1]q);\n", fmt.Sprintf(format, args...))
		checks++
	}
	for _, c := range constant.FindAllStringSubmatch(abi, -1) {
		if c[2] == `"` {
			same("!strcmp(%s, own_%[1]s)", c[1])
		} else {
			same("(%s) == own_%[1]s", c[1])
		}
	}
	for _, l := range layout.FindAllStringSubmatch(abi, -1) {
		same("sizeof(%s) == sizeof(own_%[1]s)", l[2])
		for _, m := range member.FindAllStringSubmatch(l[1], -1) {
			name := m[2]
			if name == "largest" { // It stands for the union's other members.
				continue
			} else if inUnion := len(m[1]) > 4; inUnion {
				name = "data." + name
			}
			same("offsetof(%s, %s) == offsetof(own_%[1]s, %[2]s)", l[2], name)
			same("sizeof(((%s *)0)->%s) == sizeof(((own_%[1]s *)0)->%[2]s)", l[2], name)
		}
	}
	return text.String() + "return differences != 0;\n}\n", checks
}

func TestABIIsThatOfTheRealHeaders(t *testing.T) {
	options := *headerFlags
	if options == "" {
		found, err := exec.Command("pkg-config", "--cflags", "pmix").Output()
		if inCI := os.Getenv("COVEY_TEST_OPENMPI") != ""; err != nil && inCI {
			t.Fatalf("PMIx's headers are not installed: %v", err)
		} else if err != nil {
			t.Skipf("PMIx's headers are not installed: %v", err)
		}
		options = string(found)
	}
	abi, err := os.ReadFile("abi.h")
	if err != nil {
		t.Fatal(err)
	}
	compare := func(abi string) (string, error) {
		source, checks := comparison(abi)
		if checks < 60 {
			t.Fatalf("only %d comparisons were found in abi.h", checks)
		}
		program := filepath.Join(t.TempDir(), "compare")
		cc := exec.Command("cc", append(strings.Fields(options), "-x", "c", "-o", program, "-")...)
		cc.Stdin = strings.NewReader(source)
		said, err := cc.CombinedOutput()
		if err == nil {
			said, err = exec.Command(program).CombinedOutput()
		}
		return string(said), err
	}
	if said, err := compare(string(abi)); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	if said, _ := compare(strings.Replace(string(abi), "largest[3]", "largest[2]", 1)); !strings.Contains(said, "sizeof(pmix_value_t)") {
		t.Errorf("a wrong layout gave %q", said)
	}
}
