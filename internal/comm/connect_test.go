package comm

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A stream from MPI_Comm_join may lead to anything, and goes on being the program's.
func FuzzSwapOn(f *testing.F) {
	f.Add(append(appendFrame([]byte(greeting), []byte("members")), "the program's own"...))
	f.Add([]byte(greeting + "\xff\xff\xff\xff"))
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		unread := bytes.NewBuffer(input)
		message, err := swapOn(struct {
			io.Reader
			io.Writer
		}{unread, io.Discard}, nil)
		if err != nil {
			if !errors.Is(err, errclass.Port) {
				t.Errorf("the error %q has the wrong class", err)
			}
		} else if !bytes.Equal(append(appendFrame([]byte(greeting), message), unread.Bytes()...), input) {
			t.Errorf("read %q and left %q", message, unread)
		}
	})
}
