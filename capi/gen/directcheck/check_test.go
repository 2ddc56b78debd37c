package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// buildRules links testdata/rules for an architecture.
func buildRules(t *testing.T, arch, triple string) *binary {
	objdump := triple + "-objdump"
	if arch == runtime.GOARCH && runtime.GOOS == "linux" {
		objdump = "objdump"
	}
	if _, err := exec.LookPath(objdump); err != nil {
		t.Skipf("needs %s", objdump)
	}
	path := filepath.Join(t.TempDir(), "rules")
	cmd := exec.Command("go", "build", "-o", path, "./testdata/rules")
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	b, err := open(path, objdump)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestEachBrokenRuleIsNamedWithItsLineAndCallers(t *testing.T) {
	source, err := os.ReadFile("testdata/rules/main.go")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"caseClean":        `^$`,
		"caseG":            `main_\w+\.s:4: use of g\n\tin main.readG.*\n\tin main.caseG `,
		"caseAfterVectors": `\.s:\d+: indirect call\n\tin main.vectorsThenCall`,
		"caseDeep":         `panicBounds\n\tin main.caseBounds .*\n\tin main.middle .*\n\tin main.caseDeep at .*main.go:\d+$`,
	}
	for i, line := range strings.Split(string(source), "\n") {
		if m := regexp.MustCompile(`^func (case\w+).* // (.*)`).FindStringSubmatch(line); m != nil {
			want[m[1]] = fmt.Sprintf("main.go:%d: %s\n\tin main.%s ", i+1, m[2], m[1])
		}
	}
	for arch, triple := range map[string]string{"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"} {
		t.Run(arch, func(t *testing.T) {
			b := buildRules(t, arch, triple)
			for name, pattern := range want {
				violations, err := b.check("main." + name)
				if got := strings.Join(violations, "\n"); err != nil || !regexp.MustCompile(pattern).MatchString(got) {
					t.Errorf("%s: got %v and\n%s\nwant %q", name, err, got, pattern)
				}
			}
			if _, err := b.check("main.absent"); err == nil {
				t.Error("a check of nothing passed")
			}
		})
	}
}
