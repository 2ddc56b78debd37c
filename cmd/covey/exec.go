package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/bootstrap/detect"
	"github.com/covey-mpi/covey/internal/launch/agent"
	"github.com/covey-mpi/covey/internal/launch/child"
	"github.com/covey-mpi/covey/internal/launch/redirect"
	"github.com/covey-mpi/covey/internal/paths"
)

const execUsage = ` PROGRAM [ARGS]

Becomes PROGRAM, with Covey in place of the MPI that it was built for. It is for
one process alone, or under another launcher: srun --mpi=pmix covey exec PROGRAM
Under PMIx, Go programs need it too.`

func execProgram(called string, args []string) error {
	flags := flag.NewFlagSet(called, flag.ContinueOnError)
	if err := parseFlags(flags, called+execUsage, args); err != nil {
		return err
	}
	if flags.NArg() == 0 {
		return usageError{errors.New("no program to run; try --help")}
	}
	err := become(flags.Args())
	fmt.Fprintln(os.Stderr, "covey:", err)
	return exitCode(agent.StartCode(err))
}

// become returns only if it fails.
func become(argv []string) error {
	env := os.Environ()
	path, err := agent.LookPath(argv[0], "", env)
	if err != nil {
		return err
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(os.Getenv(name)) // 0 stands for unknown
		return n
	}
	ranks := 1
	switch {
	case detect.OffersPMIx():
		ranks = detect.Size()
		if env, err = relayPMIx(path, env); err != nil {
			return fmt.Errorf("%s: %w", argv[0], err)
		}
	case isRank() && number("PMI_SIZE") > 0:
		ranks = number("PMI_SIZE")
		env = append(env, redirect.RankVariables(number("PMI_RANK"), ranks, number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS"))...)
	}
	if env, err = redirect.Own().Prepare(redirect.Command{Path: path, Env: env, Ranks: ranks}); err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	err = syscall.Exec(path, argv, child.LastValues(env))
	return fmt.Errorf("%s: %w%s", argv[0], err, agent.Explain(err, path, ""))
}

// relayPMIx starts covey-helper beside a program that may be unable to load libpmix, and returns
// the environment that leads to it. Any script or wrapper may start such a program.
func relayPMIx(program string, env []string) ([]string, error) {
	linksMPI, isGo := redirect.Identify(program)
	if linksMPI {
		return env, nil
	}
	helper, err := paths.Helper()
	switch {
	case err != nil && isGo && !detect.AloneUnderPMIx():
		return nil, fmt.Errorf("a Go program cannot join a job through PMIx by itself, and %w", err)
	case err != nil:
		return env, nil
	}
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, fmt.Errorf("no socket for %s: %w", helper, err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	theirs := os.NewFile(uintptr(ends[1]), "relay")
	defer theirs.Close()
	pid, err := child.Start(helper, []string{helper, "pmix"}, "", env, []*os.File{theirs, child.Null(), os.Stderr}, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w%s", helper, err, agent.Explain(err, helper, ""))
	}
	// That process starts the one that serves, and exits. If it fails, it says why, and the program finds the socket closed.
	if _, err := syscall.Wait4(pid, nil, 0, nil); err != nil {
		return nil, fmt.Errorf("cannot wait for %s: %w", helper, err)
	}
	const beyondScripts = 10 // Shell scripts use the lower descriptors as they like.
	inherited, err := unix.FcntlInt(uintptr(ends[0]), unix.F_DUPFD, beyondScripts)
	return detect.RelayedEnv(env, inherited), err
}
