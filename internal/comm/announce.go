package comm

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// BcastBytes returns root's data, of any length, on every rank that receives it.
func (c *Comm) BcastBytes(data []byte, root int) ([]byte, error) {
	length := []int{len(data)}
	call := coll.Call{Kind: coll.Bcast, Root: root, Recv: lengthBlocks(length)}
	if err := c.Usable(); err != nil {
		return nil, err
	}
	if err := c.Team.Run(&call); err != nil {
		return nil, err
	}
	if length[0] != len(data) {
		data = make([]byte, length[0])
	}
	call.Recv = coll.Blocks{First: datatype.Bytes(data)}
	return data, c.Team.Run(&call)
}

// announce runs f on the root of an intracommunicator, and returns its results on every rank.
func (c *Comm) announce(root int, f func() ([]byte, error)) ([]byte, error) {
	var message []byte // the error's class, and then its text or the data
	if c.rank == root {
		data, err := f()
		if err != nil {
			data = []byte(err.Error())
		}
		message = append([]byte{byte(errclass.Of(err))}, data...)
	}
	message, err := c.BcastBytes(message, root)
	if err != nil {
		return nil, err
	}
	if class := errclass.Class(message[0]); class != errclass.Success {
		return nil, class.Errorf("%s", message[1:])
	}
	return message[1:], nil
}
