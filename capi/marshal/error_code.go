package marshal

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// CodeRegistry knows the error codes. The library returns bare classes, which
// programs compare with ==, and keeps the latest message of each for MPI_Error_string.
type CodeRegistry struct {
	mu     sync.Mutex
	latest map[int]string
	added  map[int]*addedCode
	next   int
	// LastUsed is MPI_LASTUSEDCODE, which C reads in place.
	LastUsed atomic.Int32
}

// An addedCode is one of the program's own.
type addedCode struct {
	class   int // itself, for a class
	members int // the codes of a class
	text    string
}

// ErrorCodes is the registry of this process.
var ErrorCodes = CodeRegistry{latest: map[int]string{}, added: map[int]*addedCode{}, next: abi.MPI_ERR_LASTCODE + 1}

func init() { ErrorCodes.LastUsed.Store(abi.MPI_ERR_LASTCODE) }

// record notes an error that is being raised, and returns its full message.
func (r *CodeRegistry) record(code int, message string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if added := r.added[code]; added != nil {
		return message + ": " + added.text
	}
	r.latest[code] = message
	headline, _, _ := strings.Cut(message, "\n")
	return fmt.Sprintf("%s (%v)%s", headline, errclass.Class(code), message[len(headline):])
}

// exitStatus returns the status of a job that a fatal error ends.
func (*CodeRegistry) exitStatus(code int) int {
	if code > 0 && errclass.Class(code).Known() {
		return code
	}
	return abi.MPI_ERR_OTHER
}

// Describe returns the class and text of a code.
func (r *CodeRegistry) Describe(code int) (int, string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch class := errclass.Class(code); {
	case r.added[code] != nil:
		return r.added[code].class, r.added[code].text, nil
	case class.Known() && r.latest[code] != "":
		return code, fmt.Sprintf("%v (most recently %s)", class, r.latest[code]), nil
	case class.Known():
		return code, class.Error(), nil
	case code >= abi.MPI_T_ERR_CANNOT_INIT && code <= abi.MPI_T_ERR_PVAR_NO_ATOMIC:
		return code, fmt.Sprintf("error %d of the tools interface", code), nil
	case code == abi.MPI_ERR_LASTCODE:
		return code, "the last predefined error code", nil
	}
	return 0, "", errclass.Arg.Errorf("%d is no error code", code)
}

// change runs f, with the registry locked, on a code that the program added.
func (r *CodeRegistry) change(code int, f func(*addedCode) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.added[code] == nil {
		return errclass.Arg.Errorf("%d is not an error code that the program added", code)
	}
	return f(r.added[code])
}

// Add returns a new code in class, or a new class if that is 0.
func (r *CodeRegistry) Add(class int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	code := r.next
	r.next++
	r.LastUsed.Store(int32(code))
	if class == 0 {
		class = code
	} else if parent := r.added[class]; parent != nil {
		parent.members++
	}
	r.added[code] = &addedCode{class: class}
	return code
}

// Remove forgets a code or class that the program added.
func (r *CodeRegistry) Remove(code int, isClass bool) error {
	return r.change(code, func(a *addedCode) error {
		switch {
		case isClass != (a.class == code):
			return errclass.Arg.Errorf("%d was added by the other of MPI_Add_error_class and MPI_Add_error_code", code)
		case a.members > 0:
			return errclass.Arg.Errorf("class %d still has codes", code)
		case a.text != "":
			return errclass.Arg.Errorf("%d still has a string", code)
		}
		delete(r.added, code)
		if parent := r.added[a.class]; parent != nil {
			parent.members--
		}
		return nil
	})
}

// SetText sets the string of a code that the program added.
func (r *CodeRegistry) SetText(code int, text string) error {
	return r.change(code, func(a *addedCode) error {
		a.text = text
		return nil
	})
}
