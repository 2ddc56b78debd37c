package file

import (
	"cmp"
	"encoding/binary"
	"sync"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// maxServed is how many requests a server works on at once. Each takes stageBytes of memory.
const maxServed = 8

// A server carries out the operations that other ranks forward, also while its
// program computes. Every rank has one, since any may become the lowest that lives.
type server struct {
	file     *File
	comm     *comm.Comm // unlike the file's, it goes on working when a member dies
	requests listener
	slots    chan struct{}
	working  sync.WaitGroup
	calling  sync.Mutex // this rank has one request under way at a time
	stopped  bool
}

// startServer is collective, and does nothing the second time.
func (f *File) startServer() error {
	if f.server != nil {
		return nil
	}
	c, err := f.comm.DupWithin()
	if err != nil {
		return err
	}
	c.SetName(f.name)
	s := &server{file: f, comm: c, slots: make(chan struct{}, maxServed)}
	s.requests.start(c.P2P, func(_ progress.Locked, client int, message []byte) {
		s.working.Go(func() { s.answer(client, message) })
	})
	f.server = s
	return nil
}

// stop ends the service, once no rank can have a request under way.
func (s *server) stop() error {
	s.stopped = true
	s.requests.stop()
	s.working.Wait()
	return s.comm.Free()
}

// whenAllHaveLeft calls done, in the background, once every live rank has called it.
func (s *server) whenAllHaveLeft(done func()) {
	_, left := ulfm.Agree(s.comm.P2P, 0, 1)
	s.comm.Engine().Do(func(l progress.Locked) {
		l.Then(left, func(progress.Locked, *progress.Status, error) { go done() })
	})
}

func (s *server) answer(client int, message []byte) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	s.comm.Engine().GrowStack() // while it waits, it may deliver the program's messages
	n, err := s.perform(client, message)
	reply := binary.AppendUvarint(nil, uint64(n))
	if err != nil {
		reply = append(reply, encodeCause(classify(err))...)
	}
	_ = s.send(reply, client, replyTag) // it fails only if the client is dead
}

func (s *server) perform(client int, message []byte) (int, error) {
	var r request
	used, err := binary.Decode(message, binary.LittleEndian, &r)
	switch {
	case err != nil:
		return 0, err
	case r.Operation == sizeOperation:
		return s.file.length()
	case r.Operation == syncOperation:
		return 0, s.file.flush()
	}
	a := Access{Direction: r.Direction, View: View{Origin: int(r.Origin)}, Offset: int(r.Offset), Data: datatype.Buffer{Size: int(r.Size)}}
	a.View.Type, _, err = datatype.Decode(message[used:])
	if err == nil && r.Atomic {
		if err = s.file.lock(a.Direction); err == nil {
			defer s.file.unlock()
		}
	}
	stage := stages.Get().(*[stageBytes]byte)
	defer stages.Put(stage)
	if a.Direction == Read {
		return s.read(client, &a, stage[:], err)
	}
	n, err := s.write(client, &a, stage[:], err)
	if err == nil && !s.file.oneClient && !s.file.oneCache {
		err = s.file.flush() // the client syncs only its own descriptor
	}
	return n, err
}

// write receives all of a client's data, and writes it unless there has been a fault.
func (s *server) write(client int, a *Access, stage []byte, fault error) (done int, err error) {
	for offset := 0; offset < a.Data.Size; offset += len(stage) {
		piece := stage[:min(len(stage), a.Data.Size-offset)]
		if err := s.comm.P2P.Recv(&protocol.Incoming{Data: datatype.Bytes(piece), Source: client, Tag: dataTag}, new(progress.Status)); err != nil {
			return done, err
		}
		if fault == nil {
			var n int
			n, fault = s.file.transferPacked(a, a.Offset+offset, piece)
			done += n
		}
	}
	return done, fault
}

// read sends a client its data, up to a fault or the end of the file.
func (s *server) read(client int, a *Access, stage []byte, fault error) (done int, err error) {
	for done < a.Data.Size {
		piece, n := stage[:min(len(stage), a.Data.Size-done)], 0
		if fault == nil {
			n, fault = s.file.transferPacked(a, a.Offset+done, piece)
		}
		done += n
		if err := s.send(piece[:n], client, dataTag); err != nil || n < len(piece) {
			return done, cmp.Or(fault, err)
		}
	}
	return done, fault
}

func (s *server) send(message []byte, client, tag int) error {
	return s.comm.P2P.Send(&protocol.Outgoing{Data: datatype.Bytes(message), Dest: client, Tag: tag})
}
