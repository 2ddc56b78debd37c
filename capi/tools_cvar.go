package capi

import (
	"flag"
	"os"
	"strconv"
	"sync"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/settings"
)

// A cvar is a setting as a control variable, named after its environment variable.
type cvar struct {
	topic
	flag     string
	datatype Handle // MPI_INT for a switch, MPI_COUNT for a number, or MPI_CHAR
}

// cvarRoom is the size of a control variable that is a string.
const cvarRoom = 4096

var cvars = sync.OnceValue(func() (list []cvar) {
	defaults := settings.Default()
	defaults.Flags().VisitAll(func(f *flag.Flag) {
		v := cvar{topic{settings.Variable(f.Name), f.Usage}, f.Name, abi.MPI_CHAR}
		if getter, ok := f.Value.(flag.Getter); ok {
			switch getter.Get().(type) {
			case bool:
				v.datatype = abi.MPI_INT
			case int:
				v.datatype = abi.MPI_COUNT
			}
		}
		list = append(list, v)
	})
	return list
})

var cvarHandles = table[cvar]{kind: cvarKind, noun: "control variable", class: errNoHandle}

// A Cvar is the control variable behind a handle.
type Cvar = *cvar

// AsCvar decodes the handle of a control variable.
//
//go:noinline
func (c *Call) AsCvar(p Param) Cvar { return cvarHandles.decode(c, p) }

// TCvarGetNum is MPI_T_cvar_get_num.
func TCvarGetNum(_ Tools, count OutInt) { count.Set(len(cvars())) }

// TCvarGetIndex is MPI_T_cvar_get_index.
func TCvarGetIndex(_ Tools, name string, index OutInt) error { return search(cvars(), name, index) }

// TCvarGetInfo is MPI_T_cvar_get_info.
func TCvarGetInfo(_ Tools, index int, name Address, nameLength, verbosity OptionalInt, datatype, enum, description Address,
	descriptionLength, bind, scope OptionalInt,
) error {
	v, err := pick(cvars(), index)
	if err != nil {
		return err
	}
	v.store(name, nameLength, description, descriptionLength)
	verbosity.Set(abi.MPI_T_VERBOSITY_USER_BASIC)
	setHandle(datatype, v.datatype)
	setHandle(enum, abi.MPI_T_ENUM_NULL)
	bind.Set(abi.MPI_T_BIND_NO_OBJECT)
	if scope.Set(abi.MPI_T_SCOPE_ALL_EQ); users.Load() > 0 {
		scope.Set(abi.MPI_T_SCOPE_READONLY)
	}
	return nil
}

// TCvarHandleAlloc is MPI_T_cvar_handle_alloc.
func TCvarHandleAlloc(_ Tools, index int, _ Address, out OutHandle, count OutInt) error {
	v, err := pick(cvars(), index)
	if err != nil {
		return err
	}
	if count.Set(1); v.datatype == abi.MPI_CHAR {
		count.Set(cvarRoom)
	}
	out.Set(cvarHandles.add(v))
	return nil
}

// TCvarHandleFree is MPI_T_cvar_handle_free.
func TCvarHandleFree(_ Tools, h OutHandle) error {
	if _, err := cvarHandles.lookup(h.Get()); err != nil {
		return err
	}
	cvarHandles.remove(h.Get())
	h.Set(abi.MPI_T_CVAR_HANDLE_NULL)
	return nil
}

// currentSettings returns the settings in force, or those that MPI_Init would find.
func currentSettings() (settings.Settings, error) {
	if process.job != nil {
		return *process.engine.Settings(), nil
	}
	adoptEnvironment()
	return settings.Load()
}

// TCvarRead is MPI_T_cvar_read.
func TCvarRead(_ Tools, v Cvar, out OutString) error {
	process.mu.Lock()
	defer process.mu.Unlock()
	s, err := currentSettings()
	if err != nil {
		return errInvalid
	}
	switch value := s.Flags().Lookup(v.flag).Value; v.datatype {
	case abi.MPI_INT:
		OutInt{address: out.address}.SetBool(value.(flag.Getter).Get().(bool))
	case abi.MPI_COUNT:
		*at[int](out.address) = value.(flag.Getter).Get().(int)
	default:
		out.Set(value.String(), cvarRoom)
	}
	return nil
}

// TCvarWrite is MPI_T_cvar_write. Settings are fixed once the process joins its job.
func TCvarWrite(_ Tools, v Cvar, in OutString) error {
	var text string
	switch v.datatype {
	case abi.MPI_INT:
		text = strconv.FormatBool(*at[int32](in.address) != 0)
	case abi.MPI_COUNT:
		text = strconv.Itoa(*at[int](in.address))
	default:
		text = in.address.text()
	}
	process.mu.Lock()
	defer process.mu.Unlock()
	s, _ := currentSettings() // A bad variable is for MPI_Init to report.
	value := s.Flags().Lookup(v.flag).Value
	old := value.String()
	switch {
	case text == old:
		return nil
	case value.Set(text) != nil || s.Validate() != nil:
		return errInvalid
	case process.job != nil:
		return errclass.Class(abi.MPI_T_ERR_CVAR_SET_NEVER)
	}
	return os.Setenv(v.name, text)
}
