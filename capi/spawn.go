package capi

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// parent is the intercommunicator to the job that spawned this one, or nil.
var parent *Comm

// meetParent is a spawned job's first communication.
func meetParent() error {
	core, err := process.world.core.MeetParent()
	if core != nil {
		parent = heir{parent: process.world}.register(core)
	}
	return err
}

// CommGetParent is MPI_Comm_get_parent.
func CommGetParent(out OutHandle) {
	if parent != nil && parent.core.Usable() == nil {
		out.Set(parent.handle)
	} else {
		out.Set(abi.MPI_COMM_NULL)
	}
}

// describeProgram reads one program's arguments, which mean something on the root alone.
func describeProgram(command, argv Address, count int, hints Handle) (p comm.Program, err error) {
	var info *Info
	if hints != abi.MPI_INFO_NULL {
		if info, err = infos.lookup(hints); err != nil {
			return p, err
		}
	}
	if !command.real() {
		return p, errclass.Arg.Errorf("command: %w", errNull)
	}
	p.Program = control.Program{Argv: append([]string{command.text()}, argv.texts()...), Count: count}
	for key, value := range info.All() {
		switch key {
		case "wdir":
			p.Dir = value
		case "path":
			p.Path = filepath.SplitList(value)
		case "host", "hosts":
			p.Hosts = value
		case "env":
			p.Env = strings.FieldsFunc(value, func(r rune) bool { return r == '\n' })
		}
	}
	return p, nil
}

// spawn starts what describe gives on the root, and tells every rank how each process fared.
func spawn(c *Comm, root int, out OutComm, codes Ints, describe func() ([]comm.Program, error)) error {
	var programs []comm.Program
	var mistake error
	if c.core.Rank() == root {
		programs, mistake = describe()
	}
	total := c.core.CountRanks(root, programs)
	core, err := c.core.Spawn(root, func() ([]comm.Program, error) { return programs, mistake })
	for i := 0; i < total && codes.Address != abi.MPI_ERRCODES_IGNORE; i++ {
		codes.element(i).Set(int(errclass.Of(err)))
	}
	return out.of(c, nil).adopt(core, err)
}

// CommSpawn is MPI_Comm_spawn.
func CommSpawn(command, argv Address, count int, info Handle, root int, c *Comm, out OutComm, codes Ints) error {
	return spawn(c, root, out, codes, func() ([]comm.Program, error) {
		p, err := describeProgram(command, argv, count, info)
		return []comm.Program{p}, err
	})
}

// CommSpawnMultiple is MPI_Comm_spawn_multiple.
func CommSpawnMultiple(n int, commands, argvs Address, counts Ints, hints Handles, root int, c *Comm, out OutComm, codes Ints) error {
	return spawn(c, root, out, codes, func() ([]comm.Program, error) {
		handles, err := hints.Slice(n)
		if err = cmp.Or(err, counts.Check(n), array{commands, 1}.Check(n)); err != nil {
			return nil, err
		}
		programs := make([]comm.Program, n)
		for i, command := range sliceAt[Address](commands, n) {
			var argv Address
			if argvs != abi.MPI_ARGVS_NULL {
				argv = sliceAt[Address](argvs, n)[i]
			}
			if programs[i], err = describeProgram(command, argv, counts.At(i), handles[i]); err != nil {
				return nil, err
			}
		}
		return programs, nil
	})
}

// CommDisconnect is MPI_Comm_disconnect.
func CommDisconnect(h OutHandle) error { return freeComm(h, (*comm.Comm).Disconnect) }

// CommJoin is MPI_Comm_join.
func CommJoin(fd int, out OutComm) error {
	child := out.of(process.self, nil)
	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) // the program keeps its descriptor
	if err != nil {
		return errclass.Arg.Errorf("descriptor %d: %w", fd, err)
	}
	socket := os.NewFile(uintptr(own), "the socket")
	defer socket.Close()
	return child.adopt(process.self.core.Join(socket))
}
