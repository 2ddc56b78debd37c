package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"github.com/covey-mpi/covey/internal/launch/agent"
	"github.com/covey-mpi/covey/internal/launch/child"
	"github.com/covey-mpi/covey/internal/launch/redirect"
)

const execUsage = ` PROGRAM [ARGS]

Becomes PROGRAM, with Covey in place of the MPI that it was built for. It is for
one process alone, or under another launcher: srun --mpi=pmi2 covey exec PROGRAM`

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
	if isRank() {
		ranks = number("PMI_SIZE")
		env = append(env, redirect.RankVariables(number("PMI_RANK"), ranks, number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS"))...)
	}
	if env, err = redirect.Own().Prepare(redirect.Command{Path: path, Env: env, Ranks: ranks}); err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	err = syscall.Exec(path, argv, child.LastValues(env))
	return fmt.Errorf("%s: %w%s", argv[0], err, agent.Explain(err, path, ""))
}
