package cmdline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/launch"
	"github.com/covey-mpi/covey/internal/launch/cpus"
	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/topology"
)

func parse(t *testing.T, line string) *launch.Spec {
	t.Helper()
	args, _ := splitCommand(line)
	spec, err := Parse(args)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return spec
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPrograms(t *testing.T) {
	t.Setenv("HERE", "1")
	config := write(t, "# two programs\r\n-genv G 1\r\n-n 1 a 'x y' \\\r\n  \"q\\\"\"\r\n\r\n-env E 2 -n 3 b # last\r\n")
	layers := write(t, "-env B 1 a\n-env C 2\nb\n-genv G 1 -env A 3 c\n")
	for line, want := range map[string]string{
		"-n 2 a -n 3":                             `2 ["a" "-n" "3"] [] ;`,
		"--np=2 a : -c 1 -wd /w b":                `2 ["a"] [] ;1 ["b"] [] /w;`,
		"-n 2 -- a : b":                           `2 ["a" ":" "b"] [] ;`,
		"-x HERE -x GONE -x 'A=b c' a : -x B=2 b": `0 ["a"] ["HERE=1" "A=b c"] ;0 ["b"] ["HERE=1" "A=b c" "B=2"] ;`,
		"-env A 1 a : -genv B=2 -genv C x=y b":    `0 ["a"] ["B=2" "C=x=y" "A=1"] ;0 ["b"] ["B=2" "C=x=y"] ;`,
		"--oversubscribe --allow-run-as-root --mca btl self,vader -mca pml ob1 -np 4 a ''": `4 ["a" ""] [] ;`,
		"-env A 0 -configfile " + layers: `0 ["a"] ["G=1" "A=0" "B=1"] ;0 ["b"] ["G=1" "A=0" "C=2"] ;0 ["c"] ["G=1" "A=0" "C=2" "A=3"] ;`,
		"-configfile " + config:          `1 ["a" "x y" "q\""] ["G=1"] ;3 ["b"] ["G=1" "E=2"] ;`,
	} {
		got := ""
		for _, p := range parse(t, line).Programs {
			env, _ := p.Env.Flatten()
			got += fmt.Sprintf("%d %q %q %s;", p.Count, p.Argv, env, p.Dir)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestSettingsReachTheRanks(t *testing.T) {
	t.Setenv("MPIEXEC_TIMEOUT", "7")
	t.Setenv("COVEY_CHECK", "1")
	spec := parse(t, "-l --tcp --check=false a")
	if s := spec.Settings; s.Timeout != 7*time.Second || !s.TagOutput || s.Check || spec.FailureGrace != defaultFailureGrace {
		t.Errorf("settings are %+v", s)
	}
	if !slices.Contains(spec.Env, "COVEY_TCP=true") || slices.Index(spec.Env, "COVEY_CHECK=false") < slices.Index(spec.Env, "COVEY_CHECK=1") {
		t.Error("the flags are not in the ranks' environment")
	}
	if spec := parse(t, "--timeout 1m --grace 10 a"); spec.Settings.Timeout != time.Minute || spec.FailureGrace != 10*time.Second {
		t.Errorf("timeout %v, grace after a failure %v", spec.Settings.Timeout, spec.FailureGrace)
	}
}

func TestPlacement(t *testing.T) {
	type placement struct {
		plan.Policy
		cpus.Binding
	}
	for line, want := range map[string]placement{
		"--map-by core":                          {Binding: cpus.Binding{Default: true, Spread: topology.Core}},
		"--map-by node":                          {plan.Policy{Cyclic: true}, cpus.Binding{Default: true}},
		"-ppn 3":                                 {plan.Policy{PerHost: 3}, cpus.Binding{Default: true}},
		"--map-by numa --bind-to none":           {Binding: cpus.Binding{Spread: topology.NUMA}},
		"--map-by :OVERSUBSCRIBE --bind-to none": {},
		"--map-by ppr:2:node:PE=4":               {plan.Policy{PerHost: 2, Width: 4}, cpus.Binding{To: topology.Core, Width: 4, Run: 2}},
		"--map-by package":                       {Binding: cpus.Binding{To: topology.Socket, Spread: topology.Socket}},
		"--bind-to none --map-by slot:pe=2":      {Policy: plan.Policy{Width: 2}},
		"-bind-to core:2":                        {Binding: cpus.Binding{To: topology.Core, Width: 2}},
	} {
		if spec := parse(t, line+" a"); (placement{spec.Policy, spec.Binding}) != want {
			t.Errorf("%s gave %+v, %+v", line, spec.Policy, spec.Binding)
		}
	}
}

func TestHostsOfAnAllocation(t *testing.T) {
	t.Setenv("SLURM_JOB_NODELIST", "n[1-2]")
	t.Setenv("SLURM_TASKS_PER_NODE", "4(x2)")
	spec := parse(t, "-H n2 a : -H n1:1 b : c")
	if len(spec.Hosts) != 2 || spec.Programs[0].Hosts[0].Slots != 4 || spec.Programs[1].Hosts[0].Slots != 1 || spec.Remote[0] != "srun" {
		t.Errorf("hosts %v, programs %v, remote %v", spec.Hosts, spec.Programs, spec.Remote)
	}
}

func TestMistakes(t *testing.T) {
	for line, want := range map[string]string{
		"-n 4":                       "no program",
		"-n":                         "-n needs N",
		"--trace -n 2 a":             "--trace needs FILE",
		"--output-dir --check a":     "--output-dir needs DIRECTORY",
		"-n 0 a":                     "-n 0: give a number",
		"-n ./a":                     "-n ./a: give a number",
		"-n4 a":                      "unknown option -n4",
		"--hostfle f a":              "did you mean --hostfile?",
		"--tag a":                    "did you mean --tag-output?",
		"--zzzzzz a":                 "try --help",
		"a :":                        "needs a program",
		"a : -n 2":                   "no program",
		"--timeout soon a":           "give seconds",
		"--oob smoke a":              "stream or udp",
		"--ports 9-1 a":              "--ports",
		"--map-by ppr:2 a":           "ppr:N:PART",
		"--bind-to cor a":            `"cor" is not one of`,
		"--dry-run=yes a":            "takes no value",
		"--check true a":             "write --check=true",
		"--kernel-copy false -n 2 a": "write --kernel-copy=false",
		"-f /nonexistent a":          "no such file",
		`--remote "ssh 'oops" a`:     "not closed",
		"--app " + write(t, "-z a"):  "unknown option -z",
	} {
		args, _ := splitCommand(line)
		if _, err := Parse(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", line, err, want)
		}
	}
}

func FuzzSplitLines(f *testing.F) {
	f.Add("a 'b c' \"d\\\"\" \\\n e # f\n\\")
	f.Fuzz(func(t *testing.T, text string) {
		for line := range splitLines(text) {
			quoted := ""
			for _, word := range line {
				quoted += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
			}
			if again, err := splitCommand(quoted); !slices.Equal(again, line) {
				t.Errorf("%q came back as %q, %v", line, again, err)
			}
		}
	})
}
