package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/test/build"
)

const rankVariable = "SERVICE_TEST_RANK"

// TestMain makes the test binary the example, when it is started as a rank.
func TestMain(m *testing.M) {
	if os.Getenv(rankVariable) != "" {
		main()
		return
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCtrlCWaitsForTheRequestUnderWay(t *testing.T) {
	built := t.TempDir()
	check(t, build.Covey(built))
	job := exec.CommandContext(t.Context(), filepath.Join(built, "covey"), "run", "-n", "3", "--grace", "60", os.Args[0], "-listen", "127.0.0.1:0")
	var complaints strings.Builder
	job.Env, job.Stderr = append(os.Environ(), rankVariable+"=1"), &complaints
	pipe, err := job.StdoutPipe()
	check(t, err)
	check(t, job.Start())
	output, address := bufio.NewReader(pipe), ""
	_, err = fmt.Fscanf(output, "listening on %s\n", &address)
	check(t, err)

	conn, err := net.Dial("tcp", address)
	check(t, err)
	defer conn.Close()
	replies := bufio.NewReader(conn)
	ask := func(limit string) { fmt.Fprintf(conn, "GET /primes/%s HTTP/1.1\r\nHost: test\r\n\r\n", limit) }
	expect := func(want string) {
		t.Helper()
		reply, err := http.ReadResponse(replies, nil)
		check(t, err)
		defer reply.Body.Close()
		if body, _ := io.ReadAll(reply.Body); !strings.HasPrefix(string(body), want) {
			t.Errorf("got %q, want %q", body, want)
		}
	}
	ask("100")
	expect("25\n")
	ask("many")
	expect("give a number")
	ask("100000")
	_, err = fmt.Fscanf(output, "counting below 100\ncounting below 100000\n")
	check(t, err)
	check(t, job.Process.Signal(os.Interrupt))
	expect("9592\n")
	rest, _ := io.ReadAll(output)
	_ = job.Wait()
	if string(rest) != "stopped after 2 requests\n" || strings.Contains(complaints.String(), "rank") {
		t.Errorf("the job said %q, and:\n%s", rest, &complaints)
	}
}
