package tools

import (
	"flag"
	"os"
	"strconv"
	"sync"

	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/settings"
)

// A cvar is a setting as a control variable, named after its environment variable.
type cvar struct {
	toolItem
	flag     string
	datatype marshal.Handle // MPI_INT for a switch, MPI_COUNT for a number, or MPI_CHAR
}

// cvarRoom is the size of a control variable that is a string.
const cvarRoom = 4096

var cvars = sync.OnceValue(func() (list []cvar) {
	defaults := settings.Default()
	defaults.Flags().VisitAll(func(f *flag.Flag) {
		v := cvar{toolItem{settings.Variable(f.Name), f.Usage}, f.Name, abi.MPI_CHAR}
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

var cvarHandles = marshal.Table[cvar]{Kind: marshal.CvarKind, Noun: "control variable", Class: errNoHandle}

// A Cvar is the control variable behind a handle.
type Cvar = *cvar

// AsCvar decodes the handle of a control variable.
//
//go:noinline
func AsCvar(c *marshal.Call, p marshal.Param) Cvar { return cvarHandles.Decode(c, p) }

// TCvarGetNum is MPI_T_cvar_get_num.
func TCvarGetNum(_ Tools, count marshal.OutInt) { count.Set(len(cvars())) }

// TCvarGetIndex is MPI_T_cvar_get_index.
func TCvarGetIndex(_ Tools, name string, index marshal.OutInt) error {
	return search(cvars(), name, index)
}

// TCvarGetInfo is MPI_T_cvar_get_info.
func TCvarGetInfo(_ Tools, index int, name marshal.Address, nameLength, verbosity marshal.OptionalInt, datatype, enum, description marshal.Address,
	descriptionLength, bind, scope marshal.OptionalInt,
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
	if scope.Set(abi.MPI_T_SCOPE_ALL_EQ); process.Active() {
		scope.Set(abi.MPI_T_SCOPE_READONLY)
	}
	return nil
}

// TCvarHandleAlloc is MPI_T_cvar_handle_alloc.
func TCvarHandleAlloc(_ Tools, index int, _ marshal.Address, out marshal.OutHandle, count marshal.OutInt) error {
	v, err := pick(cvars(), index)
	if err != nil {
		return err
	}
	if count.Set(1); v.datatype == abi.MPI_CHAR {
		count.Set(cvarRoom)
	}
	out.Set(cvarHandles.Add(v))
	return nil
}

// TCvarHandleFree is MPI_T_cvar_handle_free.
func TCvarHandleFree(_ Tools, h marshal.OutHandle) error {
	if _, err := cvarHandles.Lookup(h.Get()); err != nil {
		return err
	}
	cvarHandles.Remove(h.Get())
	h.Set(abi.MPI_T_CVAR_HANDLE_NULL)
	return nil
}

// currentSettings returns the settings in force, or those that MPI_Init would find.
func currentSettings() (settings.Settings, error) {
	if process.Job != nil {
		return *process.Engine.Settings(), nil
	}
	loader.SyncEnvironment()
	if err := loader.ExportSite(); err != nil {
		return settings.Default(), err
	}
	return settings.Load()
}

// TCvarRead is MPI_T_cvar_read.
func TCvarRead(_ Tools, v Cvar, out marshal.OutString) error {
	process.JoinLock.Lock()
	defer process.JoinLock.Unlock()
	s, err := currentSettings()
	if err != nil {
		return errInvalid
	}
	switch value := s.Flags().Lookup(v.flag).Value; v.datatype {
	case abi.MPI_INT:
		marshal.OutInt{Address: out.Address}.SetBool(value.(flag.Getter).Get().(bool))
	case abi.MPI_COUNT:
		*marshal.At[int](out.Address) = value.(flag.Getter).Get().(int)
	default:
		out.Set(value.String(), cvarRoom)
	}
	return nil
}

// TCvarWrite is MPI_T_cvar_write. Settings are fixed once the process joins its job.
func TCvarWrite(_ Tools, v Cvar, in marshal.RealAddress) error {
	var text string
	switch v.datatype {
	case abi.MPI_INT:
		text = strconv.FormatBool(*marshal.At[int32](in) != 0)
	case abi.MPI_COUNT:
		text = strconv.Itoa(*marshal.At[int](in))
	default:
		text = in.Text()
	}
	process.JoinLock.Lock()
	defer process.JoinLock.Unlock()
	s, _ := currentSettings() // A bad variable is for MPI_Init to report.
	value := s.Flags().Lookup(v.flag).Value
	old := value.String()
	switch {
	case text == old:
		return nil
	case value.Set(text) != nil || s.Validate() != nil:
		return errInvalid
	case process.Job != nil:
		return errclass.Class(abi.MPI_T_ERR_CVAR_SET_NEVER)
	}
	return os.Setenv(v.name, text)
}
