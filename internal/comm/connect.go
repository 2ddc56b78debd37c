package comm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job"
)

// A Rendezvous gives a group's leader a stream to the other group's.
type Rendezvous func() (net.Conn, error)

// Meet returns an intercommunicator between c's group and another, which may be
// of another job. Only the root calls meet, and closes the stream afterwards.
func (c *Comm) Meet(root int, meet Rendezvous) (*Comm, error) {
	if root < 0 || root >= c.Size() {
		return nil, errclass.Root.Errorf("root %d is not between 0 and %d", root, c.Size()-1)
	}
	var stream net.Conn
	defer func() {
		if stream != nil {
			stream.Close()
		}
	}()
	return c.connectGroups(root, func(own []byte) (theirs []byte, err error) {
		if stream == nil {
			if stream, err = meet(); err != nil {
				return nil, err
			}
		}
		return swapOn(stream, own)
	})
}

// Join returns an intercommunicator between the process of c and the one at the
// other end of a stream. It reads no more than the other process's Join writes.
func (c *Comm) Join(stream io.ReadWriter) (*Comm, error) {
	return c.connectGroups(0, func(own []byte) ([]byte, error) { return swapOn(stream, own) })
}

// magic starts each message on a stream, since any program may be at the other end.
const magic = "covey/1\n"

// swapOn is a Swap over a stream. It writes while it reads, so no buffer need hold a whole message.
func swapOn(stream io.ReadWriter, own []byte) ([]byte, error) {
	written := make(chan error, 1)
	go func() {
		_, err := stream.Write(appendFrame([]byte(magic), own))
		written <- err
	}()
	theirs, err := readMessage(stream)
	if err == nil {
		err = <-written
	}
	if err != nil {
		return nil, errclass.Port.Errorf("talking to the other group's leader: %w", err)
	}
	return theirs, nil
}

func readMessage(stream io.Reader) ([]byte, error) {
	var start [len(magic)]byte
	if _, err := io.ReadFull(stream, start[:]); err != nil {
		return nil, err
	}
	if string(start[:]) != magic {
		return nil, errors.New("it is not this version of Covey")
	}
	return readFrame(stream)
}

func appendFrame(to, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(to, uint32(len(data))), data...)
}

// readFrame takes memory only as the bytes arrive, whatever length the frame declares.
func readFrame(r io.Reader) ([]byte, error) {
	var size uint32
	var data bytes.Buffer
	err := binary.Read(r, binary.LittleEndian, &size)
	if err == nil {
		_, err = io.CopyN(&data, r, int64(size))
	}
	return data.Bytes(), err
}

// introduce lets each member of c reach each member of the other group, when they
// are not all of one job. They listen beyond their host only if they are on several.
// If any of them cannot listen, all get an error.
func (c *Comm) introduce(leader int, swap Swap) error {
	host := binary.LittleEndian.AppendUint64(nil, job.HostID())
	hosts, err := c.gatherBoth(leader, swap, host)
	if err != nil {
		return err
	}
	j := job.Of(c.Engine())
	card, ownErr := j.Listen(slices.ContainsFunc(hosts, func(other []byte) bool { return !bytes.Equal(other, host) }))
	cards, err := c.gatherBoth(leader, swap, card)
	if err = cmp.Or(ownErr, err); err != nil {
		return err
	}
	for _, card := range cards {
		if len(card) == 0 {
			return errclass.Port.Errorf("one of the processes cannot listen for connections")
		}
		if _, err := j.AddPeer(card); err != nil {
			return err
		}
	}
	return nil
}

// gatherBoth returns what each member of c, and then of the other group, passes as own.
func (c *Comm) gatherBoth(leader int, swap Swap, own []byte) ([][]byte, error) {
	all, err := RunRagged(c, coll.Allgatherv, 0, nil, [][]byte{own}, nil)
	if err != nil {
		return nil, err
	}
	message, err := c.bcastResult(leader, func() ([]byte, error) {
		var frames []byte
		for _, part := range all {
			frames = appendFrame(frames, part)
		}
		return swap(frames)
	})
	if err != nil {
		return nil, err
	}
	for frames := bytes.NewReader(message); frames.Len() > 0; {
		part, err := readFrame(frames)
		if err != nil {
			return nil, errclass.Port.Errorf("the other group's list of members: %w", err)
		}
		all = append(all, part)
	}
	return all, nil
}

// Disconnect is Free, once all members of both groups have called it. After it
// neither group's end matters to the other.
func (c *Comm) Disconnect() error {
	if err := c.checkFreeable(); err != nil {
		return err
	}
	return cmp.Or(c.Exclusively(func() error { return c.wholeTeam.Run(&coll.Call{Kind: coll.Barrier}) }), c.Free())
}
