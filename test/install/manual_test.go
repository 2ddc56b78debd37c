package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(sh|go|c|fortran)\n(.*?)^```$")
	// notHere matches the commands that need other hosts, would run these tests again, or
	// start the programs of test/packages, or wait for a debugger.
	notHere = regexp.MustCompile(`(?m)^(.* -H .*|go test .*|mpiexec .* (lmp|python) .*|.* dlv .*)$`)
)

// blocks returns the code of one language on a page of the manual.
func (s *shell) blocks(page, language string) (code []string) {
	text, err := os.ReadFile(filepath.Join("../..", page))
	if err != nil {
		s.t.Fatal(err)
	}
	for _, match := range codeBlock.FindAllStringSubmatch(string(text), -1) {
		if match[1] == language {
			code = append(code, notHere.ReplaceAllString(match[2], ""))
		}
	}
	if len(code) == 0 {
		s.t.Fatalf("%s has no block of %s", page, language)
	}
	return code
}

func (s *shell) commands(page string) string { return strings.Join(s.blocks(page, "sh"), "") }

// The commands are run as a newcomer would type them. Package docs checks the rest.
func TestTheManualsCommands(t *testing.T) {
	s := newShell(t)
	s.env = append(s.env, "GOCACHE="+s.run("go env GOCACHE"), "HOME="+s.dir, "GOPATH=", "GOBIN=", "GOENV=off",
		"PATH="+s.dir+"/go/bin:"+os.Getenv("PATH"),
		"in_go="+s.blocks("docs/tutorial.md", "go")[0], "in_c="+s.blocks("docs/c.md", "c")[0],
		"in_fortran="+s.blocks("docs/fortran.md", "fortran")[0])

	tutorial := s.blocks("docs/tutorial.md", "sh")
	s.runsJob(tutorial[0] + `printf %s "$in_go" >main.go` + "\n" + strings.Join(tutorial[1:], ""))

	const inClone = "cd covey\n"
	s.run(inClone + `printf %s "$in_c" | tee app.c >hello.c`)
	s.runsJob(inClone + s.commands("README.md") + "test -s heat.png")
	s.runsJob(inClone + s.commands("docs/c.md"))
	s.runsJob(inClone + `printf %s "$in_fortran" >hello.f90` + "\n" + s.blocks("docs/fortran.md", "sh")[0])
	s.run(inClone + s.commands("docs/tracing.md") + "test -s heat.json; test -s heat.html")
	if output := s.run(inClone + s.commands("docs/failures.md")); !strings.Contains(output, "3 of 4 ranks") {
		t.Errorf("no rank was lost:\n%s", output)
	}
}
