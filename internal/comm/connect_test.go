package comm

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// A stream from MPI_Comm_join may lead to anything, and goes on being the program's.
func FuzzSwapOn(f *testing.F) {
	f.Add(append(appendFrame([]byte(magic), []byte("members")), "the program's own"...))
	f.Add([]byte(magic + "\xff\xff\xff\xff"))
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
		} else if !bytes.Equal(append(appendFrame([]byte(magic), message), unread.Bytes()...), input) {
			t.Errorf("read %q and left %q", message, unread)
		}
	})
}

// A job knows the hosts of its own ranks only, so the two must not go by those.
func TestCollectivesAcrossJobsOfDifferentShapes(t *testing.T) {
	s := settings.Default()
	s.Iface = jobtest.Loopback
	spread, compact := jobtest.Hosts.Start(t, 6, s), jobtest.Shared.Start(t, 4, s)
	near, far := net.Pipe()
	var jobs sync.WaitGroup
	for stream, ranks := range map[net.Conn][]*job.Job{near: spread, far: compact} {
		jobs.Go(func() {
			jobtest.Run(t, ranks, func(e *protocol.Engine) {
				inter, err := World(e).Meet(1, func() (net.Conn, error) { return stream, nil })
				if err != nil {
					t.Fatal(err)
				}
				merged, err := inter.Merge(stream == far)
				if err != nil {
					t.Fatal(err)
				}
				for root := range merged.Size() {
					got, err := merged.bcastResult(root, func() ([]byte, error) { return []byte{byte(root)}, nil })
					if err != nil || int(got[0]) != root {
						t.Fatalf("from root %d: %v, %v", root, got, err)
					}
				}
				if err := errors.Join(merged.Disconnect(), inter.Disconnect()); err != nil {
					t.Error(err)
				}
			})
		})
	}
	jobs.Wait()
}
