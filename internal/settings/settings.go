// Package settings declares everything that a user can set. Each setting is a
// flag of "covey run" and a COVEY_* variable, which is how it reaches the ranks.
package settings

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"time"
)

// Settings holds one value for each setting. [Settings.Flags] describes them.
type Settings struct {
	Timeout   time.Duration
	Grace     time.Duration
	TagOutput bool
	OutputDir string
	Verbose   bool

	Check      bool
	CheckGrace time.Duration
	Survive    bool
	Trace      string
	Report     string

	EagerBudget int
	KernelCopy  bool

	TCP       bool
	Plaintext bool
	Iface     string
	Ports     string
}

// Default returns the settings of a user who has set nothing.
func Default() Settings {
	return Settings{
		Grace:       10 * time.Second,
		CheckGrace:  10 * time.Second,
		EagerBudget: 16 << 20,
		KernelCopy:  true,
	}
}

// Flags returns a flag for each setting, bound to s.
func (s *Settings) Flags() *flag.FlagSet {
	f := flag.NewFlagSet("settings", flag.ContinueOnError)
	f.DurationVar(&s.Timeout, "timeout", s.Timeout, "end the job after this long; 0 means never")
	f.DurationVar(&s.Grace, "grace", s.Grace, "time between SIGTERM and SIGKILL")
	f.BoolVar(&s.TagOutput, "tag-output", s.TagOutput, "start each line of output with its rank")
	f.StringVar(&s.OutputDir, "output-dir", s.OutputDir, "write each rank's output to files in this directory")
	f.BoolVar(&s.Verbose, "verbose", s.Verbose, "log the launcher's messages")

	f.BoolVar(&s.Check, "check", s.Check, "find wrong programs that happen to work")
	f.DurationVar(&s.CheckGrace, "check-grace", s.CheckGrace, "with --check, end a job that makes no progress for this long")
	f.BoolVar(&s.Survive, "survive", s.Survive, "make a dead rank an error to the others, not the end of the job")
	f.StringVar(&s.Trace, "trace", s.Trace, "write a timeline for Perfetto to this file")
	f.StringVar(&s.Report, "report", s.Report, "write an HTML profile to this file")

	f.IntVar(&s.EagerBudget, "eager-budget", s.EagerBudget, "bytes that a rank holds for messages it has not yet received")
	f.BoolVar(&s.KernelCopy, "kernel-copy", s.KernelCopy, "let the kernel copy large messages between processes")

	f.BoolVar(&s.TCP, "tcp", s.TCP, "use TCP between all ranks, also on one host")
	f.BoolVar(&s.Plaintext, "plaintext", s.Plaintext, "do not encrypt TCP, for a trusted network")
	f.StringVar(&s.Iface, "iface", s.Iface, "use only these network interfaces, separated by commas")
	f.StringVar(&s.Ports, "ports", s.Ports, "listen only on ports in this range, as in 20000-20100")
	return f
}

// Variable returns the environment variable of the flag called name.
func Variable(name string) string {
	return "COVEY_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// Load returns the defaults, overridden by the environment.
func Load() (Settings, error) {
	s := Default()
	var err error
	s.Flags().VisitAll(func(f *flag.Flag) {
		value := os.Getenv(Variable(f.Name))
		if value == "" || err != nil {
			return
		}
		if cause := f.Value.Set(value); cause != nil {
			err = fmt.Errorf("%s=%q: %w", Variable(f.Name), value, cause)
		}
	})
	return s, err
}
