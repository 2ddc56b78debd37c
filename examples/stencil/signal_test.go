package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/test/build"
)

const rankVariable = "STENCIL_TEST_RANK"

// TestMain makes the test binary the example, when it is started as a rank.
func TestMain(m *testing.M) {
	if os.Getenv(rankVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	return data
}

// A launcher is the path of the covey program.
type launcher string

// start returns once the job has loaded its state, with the rest of its output.
func (l launcher) start(t *testing.T, ranks int, name string, side, steps int) (*exec.Cmd, *bufio.Reader) {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	job := exec.CommandContext(t.Context(), string(l), "run", "-n", strconv.Itoa(ranks), self,
		"-file", name, "-side", strconv.Itoa(side), "-steps", strconv.Itoa(steps))
	job.Env, job.Stderr = append(os.Environ(), rankVariable+"=1"), t.Output()
	pipe, err := job.StdoutPipe()
	check(t, err)
	check(t, job.Start())
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	check(t, err)
	return job, output
}

func (l launcher) run(t *testing.T, ranks int, name string, side, steps int) []byte {
	t.Helper()
	job, _ := l.start(t, ranks, name, side, steps)
	check(t, job.Wait())
	return contents(t, name)
}

func TestCheckpoints(t *testing.T) {
	built := t.TempDir()
	check(t, build.Covey(built))
	covey := launcher(filepath.Join(built, "covey"))

	t.Run("four ranks save on a signal and three go on", func(t *testing.T) {
		const side = 12
		name := filepath.Join(t.TempDir(), "plate")
		job, output := covey.start(t, 4, name, side, 1<<40)
		check(t, job.Process.Signal(syscall.SIGUSR1))
		var step int
		_, err := fmt.Fscanf(output, "stopping at step %d", &step)
		check(t, err)
		check(t, job.Wait())
		if !bytes.Equal(covey.run(t, 3, name, side, step+20), covey.run(t, 1, name+"-unbroken", side, step+20)) {
			t.Error("the restarted run differs from an unbroken one")
		}
	})

	t.Run("a killed job leaves the old file or the new", func(t *testing.T) {
		const side = 80
		dir := t.TempDir()
		name := filepath.Join(dir, "plate")
		after := covey.run(t, 1, filepath.Join(t.TempDir(), "plate"), side, 2)
		before := covey.run(t, 1, name, side, 1)
		for delay := time.Millisecond / 2; delay < 50*time.Millisecond; delay *= 2 {
			check(t, os.WriteFile(name, before, 0o600))
			job, _ := covey.start(t, 2, name, side, 2)
			time.Sleep(delay)
			_ = job.Process.Signal(syscall.SIGTERM) // it may have finished
			_ = job.Wait()
			if found := contents(t, name); !bytes.Equal(found, before) && !bytes.Equal(found, after) {
				t.Fatalf("killed after %v, the job left a mixed file", delay)
			}
		}
		covey.run(t, 2, name, side, 2)
		if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
			t.Errorf("drafts are left: %v, %v", entries, err)
		}
	})
}
