package launch_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestArgumentsAndEnvironmentArriveAsTyped(t *testing.T) {
	everywhere(t, func(t *testing.T, command func(...string) *run) {
		const odd = "a  'b' \"c\" $HOME `d` \\ ;*\xff"
		dir, _ := filepath.EvalSymlinks(t.TempDir())
		r := command("-l", "-x", "GIVEN="+odd, "-wdir", dir, "sh", "-c", `printf '%s|' "$0" "$1" "$GIVEN" "$INHERITED" $COVEY_RANK $COVEY_SIZE; pwd -P`, odd, "")
		r.Env = append(r.Env, "INHERITED="+odd)
		line := func(rank int) string { return fmt.Sprintf("[%d] %s||%[2]s|%[2]s|%[1]d|3|%[3]s", rank, odd, dir) }
		r.ends(0).prints(line(0), line(1), line(2))
	})
}

func TestEachProgramHasItsOwnPath(t *testing.T) {
	everywhere(t, func(_ *testing.T, command func(...string) *run) {
		show := []string{"-n", "1", "/bin/sh", "-c", "echo $COVEY_RANK $PATH"}
		command(slices.Concat([]string{"-genv", "PATH", "/g", "-path", "/a", "-path", "/b:/c"}, show,
			[]string{":"}, show, []string{":", "-env", "PATH", "/e", "-path", "/d"}, show)...).
			ends(0).prints("0 /b:/c:/a:/g", "1 /g", "2 /d:/e")
	})
}

func TestLSFAndGridEngineGiveTheHosts(t *testing.T) {
	t.Parallel()
	hostfile := filepath.Join(t.TempDir(), "pe_hostfile")
	if err := os.WriteFile(hostfile, []byte("a 2 all.q@a UNDEFINED\nb 1 all.q@b UNDEFINED\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, allocation := range []string{"LSB_MCPU_HOSTS=a 2 b 1", "PE_HOSTFILE=" + hostfile} {
		r := command(t, "--remote", remote, "sh", "-c", "echo $COVEY_RANK $HOST")
		r.Env = append(r.Env, allocation)
		r.ends(0).prints("0 a", "1 a", "2 b")
	}
}

func TestProcessorShare(t *testing.T) {
	t.Parallel()
	command(t, "-n", "1", "sh", "-c", "[ $GOMAXPROCS -ge 2 ] && echo $COVEY_LOCAL_RANK", ":", "-n", "1", "-env", "GOMAXPROCS", "1", "printenv", "GOMAXPROCS").ends(0).prints("0", "1")
}

func TestBinding(t *testing.T) {
	needLinux(t)
	t.Parallel()
	status := []string{"grep", "Cpus_allowed_list", "/proc/self/status"}
	own, _ := exec.Command(status[0], status[1:]...).Output()
	command(t, append([]string{"-n", "1"}, status...)...).ends(0).prints(strings.TrimSpace(string(own)))
	r := command(t, append([]string{"-n", "1", "--bind-to", "hwthread", "--report-bindings"}, status...)...).ends(0)
	if cpu := strings.Fields(r.out)[1]; !strings.HasSuffix(r.errors, " is bound to CPUs "+cpu+"\n") {
		t.Errorf("the rank has %s, and the report says %s", r.out, r.errors)
	}
}

func TestLongLinesStayWhole(t *testing.T) {
	everywhere(t, func(_ *testing.T, command func(...string) *run) {
		const size = 300_000
		r := command("sh", "-c", fmt.Sprintf(`line=$(head -c %d /dev/zero | tr '\0' $COVEY_RANK); echo $line; echo $line`, size))
		a, b, c := strings.Repeat("0", size), strings.Repeat("1", size), strings.Repeat("2", size)
		r.ends(0).prints(a, a, b, b, c, c)
	})
}

func TestPromptShows(t *testing.T) {
	everywhere(t, func(t *testing.T, command func(...string) *run) {
		r := command("sh", "-c", `if [ $COVEY_RANK = 0 ]; then printf 'name? '; fi; if read name; then echo hello $name; fi`)
		keys, _ := r.StdinPipe()
		if prompt, err := r.start().lines.ReadString(' '); prompt != "name? " {
			t.Fatalf("the prompt is %q, %v", prompt, err)
		}
		fmt.Fprintln(keys, "you")
		r.ends(0).prints("hello you")
	})
}

func TestInputAndOutputArriveIntact(t *testing.T) {
	everywhere(t, func(t *testing.T, command func(...string) *run) {
		data := make([]byte, 6<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		r := command("--stdin", "2", "sh", "-c", "sleep 0.1; cat")
		r.Stdin = bytes.NewReader(data)
		if got := r.ends(0).out; sha256.Sum256([]byte(got)) != sha256.Sum256(data) {
			t.Errorf("%d bytes came back as %d others", len(data), len(got))
		}
	})
}

func TestOutputDir(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	for _, script := range []string{"echo stale; echo stale >&2", "echo $COVEY_RANK"} {
		command(t, "-n", "2", "--output-dir", dir, "sh", "-c", script).ends(0).prints("")
	}
	command(t, "-n", "2", "--output-dir", dir, "./mistyped").ends(127)
	for name, want := range map[string]string{"rank.0.out": "0\n", "rank.1.out": "1\n", "rank.1.err": ""} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want || err != nil {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestFullDiskFailsTheJob(t *testing.T) {
	needLinux(t)
	t.Parallel()
	r := command(t, "-n", "1", "echo", "result")
	full, _ := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	defer full.Close()
	if r.Stdout = full; r.Run() == nil || !strings.Contains(r.stderr.String(), "no space left") {
		t.Errorf("%v: %s", r.ProcessState, &r.stderr)
	}
}

func TestAClosedPipeEndsTheJobInOrder(t *testing.T) {
	everywhere(t, func(t *testing.T, command func(...string) *run) {
		report := filepath.Join(t.TempDir(), "report")
		r := command("--report", report, "yes")
		out, _ := r.StdoutPipe()
		if err := errors.Join(r.Start(), out.Close()); err != nil {
			t.Fatal(err)
		}
		_ = r.Wait()
		page, _ := os.ReadFile(report)
		if r.ProcessState.ExitCode() != 141 || strings.Contains(r.stderr.String(), "output") || !bytes.Contains(page, []byte("nobody reads")) {
			t.Errorf("%v, with a report of %d bytes: %s", r.ProcessState, len(page), &r.stderr)
		}
	})
}

func TestRanksFindEachOther(t *testing.T) {
	t.Parallel()
	ring := []string{self, "rank", "ring"}
	args := append(append([]string{"--remote", remote, "-H", "a:2,localhost:2", "--map-by", "node", "-n", "3"}, ring...), ":", "-n", "1")
	command(t, append(args, ring...)...).ends(0).prints("0 0 0 true", "1 0 1 true", "2 0 0 true", "3 1 1 true")
}

func TestWrapperRunsTwoPrograms(t *testing.T) {
	t.Parallel()
	command(t, "-n", "2", "sh", "-c", `exec 3>/dev/null 4>&3 5>&3; "$0" rank quiet && "$0" rank ring`, self).ends(0).prints("0 0 0 true", "1 0 0 true")
}

func TestSpawn(t *testing.T) {
	everywhere(t, func(_ *testing.T, command func(...string) *run) {
		command(self, "rank", "spawn").ends(0).prints("refused true", "spawned 2 true", "child 0 2 port x true", "child 1 2 port x true")
	})
}

func TestASpawnOnAnUnreachableHostSparesTheJob(t *testing.T) {
	t.Parallel()
	command(t, "--remote", remote, "-n", "1", self, "rank", "spawn-unreachable").ends(0).prints("refused true")
}

func TestTree(t *testing.T) {
	t.Parallel()
	command(t, "--remote", remote, "-H", "n[1-7]", "--fanout", "2", "sh", "-c", "echo $PARENT/$HOST").ends(0).
		prints("/n1", "n1/n2", "n1/n3", "/n4", "n4/n5", "n4/n6", "n6/n7")
}

func TestAgentsAnswerWhatAJoiningRankAsks(t *testing.T) {
	t.Parallel()
	r := command(t, "--verbose", "--remote", remote, "-H", "a,b", "-ppn", "15", "-n", "30", self, "rank", "ring").ends(0)
	// Each host enters two fences, and looks up one value of the other.
	for _, route := range []string{"a -> launcher", "b -> launcher", "launcher -> a", "launcher -> b"} {
		if messages := strings.Count(r.errors, route+": pmi"); messages != 3 {
			t.Errorf("%s: %d PMI messages in\n%s", route, messages, r.errors)
		}
	}
}

func TestShip(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "it's a $program")
	if err := os.WriteFile(program, []byte("#!/bin/sh\ncase $0 in $TMPDIR/covey.*) echo $HOST \"${0##*/}\";; esac\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	command(t, "--remote", remote, "-H", "a,b", "--fanout", "1", "--ship", program).ends(0).prints("a it's a $program", "b it's a $program")
}

func TestTheRemoteCommandSeesNoSecret(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	program, secret := filepath.Join(dir, "program"), "sword"+fmt.Sprint(os.Getpid())
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho $1 $PASSWORD "+secret+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	tap := fmt.Sprintf(`sh -c 'tee %s/in | sh | tee %[1]s/out'`, dir)
	command(t, "--remote", tap, "-H", "a", "--ship", "-x", "PASSWORD="+secret, program, secret).ends(0).prints(secret + " " + secret + " " + secret)
	for _, name := range []string{"in", "out"} {
		if seen, err := os.ReadFile(filepath.Join(dir, name)); len(seen) == 0 || bytes.Contains(seen, []byte(secret)) {
			t.Errorf("the %d bytes that went %s hold the secret (%v)", len(seen), name, err)
		}
	}
}

func TestOtherHostsKeepTheirOwnDevices(t *testing.T) {
	t.Parallel()
	r := command(t, "--remote", remote, "-H", "localhost,a", "-x", "ZE_AFFINITY_MASK", "sh", "-c", "echo $COVEY_RANK $GPU_DEVICE_ORDINAL $SLURM_STEP_GPUS $ZE_AFFINITY_MASK")
	r.Env = append(r.Env, "GPU_DEVICE_ORDINAL=a", "SLURM_STEP_GPUS=b", "ZE_AFFINITY_MASK=c")
	r.ends(0).prints("0 a b c", "1 c")
}

func TestGoSourceIsBuilt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":        "module hello\n",
		"main.go":       "package main\nimport \"os\"\nfunc main() { os.Stdout.WriteString(os.Args[1] + \"\\n\") }\n",
		"wrong/main.go": "package main\nfunc main() { nonsense }\n",
	} {
		_ = os.Mkdir(filepath.Dir(filepath.Join(dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	withGo(t, "--remote", remote, "-H", "localhost", dir, "package", ":", "-H", "a", dir+"/main.go", "file").ends(0).prints("package", "file")
	withGo(t, dir+"/wrong").ends(99, "undefined: nonsense", "cannot build")
}

func TestDryRun(t *testing.T) {
	t.Parallel()
	r := command(t, "--dry-run", "--remote", "false", "-H", "a:2,b", "-n", "1", "x", "y z", ":", "-n", "2", "w").start()
	const want = "RANK  HOST  LOCAL  PROGRAM\n0     a     0      x \"y z\"\n1     a     1      w\n2     b     0      w\n"
	if got, _ := io.ReadAll(r.lines); string(got) != want {
		t.Errorf("the map is\n%s", got)
	}
	r.ends(0)
}

func TestAnInnerLauncherSparesTheOuterJobsFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command(t, "-n", "1", "--output-dir", dir, "sh", "-c", `echo outer; "$0" launch -n 1 echo inner`, self).ends(0)
	if text, err := os.ReadFile(filepath.Join(dir, "rank.0.out")); string(text) != "outer\ninner\n" {
		t.Errorf("the file holds %q, %v", text, err)
	}
}

func TestABadSettingSaysWhatItTakes(t *testing.T) {
	t.Parallel()
	command(t, "--eager-budget", "1M", "true").ends(99, "--eager-budget 1M: give a whole number")
	r := command(t, "true")
	r.Env = append(r.Env, "COVEY_TCP=yes")
	r.ends(99, `COVEY_TCP="yes": give true or false`)
}
