// Package settings declares everything that a user can set. Each setting is a
// flag of "covey run" and a COVEY_* variable, which is how it reaches the ranks.
package settings

import (
	"errors"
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
	OwnMPI    bool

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

	Remote string
	Fanout int
	Ship   bool
	OOB    string
}

// Default returns the settings of a user who has set nothing.
func Default() Settings {
	return Settings{
		Grace:       10 * time.Second,
		CheckGrace:  10 * time.Second,
		EagerBudget: 16 << 20,
		KernelCopy:  true,
		Fanout:      32,
		OOB:         "stream",
	}
}

// Flags returns a flag for each setting, bound to s.
func (s *Settings) Flags() *flag.FlagSet {
	f := flag.NewFlagSet("settings", flag.ContinueOnError)
	f.Var((*duration)(&s.Timeout), "timeout", "end the job after this `time` (90, 1m30s); 0 means never")
	f.Var((*duration)(&s.Grace), "grace", "`time` between SIGTERM and SIGKILL")
	f.BoolVar(&s.TagOutput, "tag-output", s.TagOutput, "start each line of output with its rank")
	f.StringVar(&s.OutputDir, "output-dir", s.OutputDir, "write each rank's output to files in this `directory`")
	f.BoolVar(&s.Verbose, "verbose", s.Verbose, "log the launcher's messages")
	f.BoolVar(&s.OwnMPI, "own-mpi", s.OwnMPI, "leave programs on the MPI library that they were built for")

	f.BoolVar(&s.Check, "check", s.Check, "find wrong programs that happen to work")
	f.Var((*duration)(&s.CheckGrace), "check-grace", "with --check, end a job that makes no progress for this `time`")
	f.BoolVar(&s.Survive, "survive", s.Survive, "make a dead rank an error to the others, not the end of the job")
	f.StringVar(&s.Trace, "trace", s.Trace, "write a timeline for Perfetto to this `file`")
	f.StringVar(&s.Report, "report", s.Report, "write an HTML profile to this `file`")

	f.IntVar(&s.EagerBudget, "eager-budget", s.EagerBudget, "`bytes` that a rank holds for messages it has not yet received")
	f.BoolVar(&s.KernelCopy, "kernel-copy", s.KernelCopy, "let the kernel copy large messages between processes")

	f.BoolVar(&s.TCP, "tcp", s.TCP, "use TCP between all ranks, also on one host")
	f.BoolVar(&s.Plaintext, "plaintext", s.Plaintext, "do not encrypt TCP, for a trusted network")
	f.StringVar(&s.Iface, "iface", s.Iface, "use only these network `interfaces`, separated by commas")
	f.StringVar(&s.Ports, "ports", s.Ports, "listen only on ports in this `range`, as in 20000-20100")

	f.StringVar(&s.Remote, "remote", s.Remote, "reach other hosts with this `command`, in place of ssh or srun")
	f.IntVar(&s.Fanout, "fanout", s.Fanout, "the `number` of hosts that each host starts")
	f.BoolVar(&s.Ship, "ship", s.Ship, "copy covey, its libraries and the programs to the other hosts")
	f.StringVar(&s.OOB, "oob", s.OOB, "`transport` between the launcher and other hosts: stream or udp")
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
			err = fmt.Errorf("%s=%q: %w", Variable(f.Name), value, Explain(f, cause))
		}
	})
	if err != nil {
		return s, err
	}
	return s, s.Validate()
}

// Explain returns the error of setting f, in words that say what it takes.
func Explain(f *flag.Flag, err error) error {
	if getter, ok := f.Value.(flag.Getter); ok && err != nil {
		switch getter.Get().(type) {
		case bool:
			return errors.New("give true or false, or 1 or 0")
		case int:
			return errors.New("give a whole number, with no unit")
		}
	}
	return err
}

// Validate reports the first setting whose value is out of range.
func (s *Settings) Validate() error {
	switch {
	case s.EagerBudget < 0:
		return fmt.Errorf("--eager-budget %d: it cannot be negative", s.EagerBudget)
	case s.Fanout < 1:
		return fmt.Errorf("--fanout %d: it must be at least 1", s.Fanout)
	case s.OOB != "stream" && s.OOB != "udp":
		return fmt.Errorf("--oob %q: use stream or udp", s.OOB)
	}
	return nil
}

// A duration is a flag that also takes plain seconds, as job scripts give them.
type duration time.Duration

func (d *duration) String() string { return time.Duration(*d).String() }

func (d *duration) Set(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil {
		value, err = time.ParseDuration(text + "s")
	}
	if err != nil || value < 0 {
		return errors.New("give seconds, or a time such as 1m30s")
	}
	*d = duration(value)
	return nil
}
