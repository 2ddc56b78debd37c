package comm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// BcastBytes returns root's data, of any length, on every rank that receives it. If
// the caller passes argErr, this rank declines the call.
func (c *Comm) BcastBytes(data []byte, root int, argErr error) ([]byte, error) {
	x := spareTwoStages.Get().(*twoStage)
	defer x.recycle()
	x.data = coll.Call{Kind: coll.Bcast, Root: root}
	x.prepare(c, c.Team, coll.Bcast, 0, 1)
	x.expected[0] = len(data)
	if err := x.runLengths(cmp.Or(argErr, c.Usable(), c.Team.Check(&x.lengths)), c.Team.Decline); err != nil {
		return nil, err
	}
	if length := x.expected[0]; length != len(data) {
		data = make([]byte, length)
	}
	x.data.Recv.First = datatype.Bytes(data)
	return data, c.Team.Run(&x.data)
}

// bcastResult runs f on the root of an intracommunicator, and returns its results on every rank.
func (c *Comm) bcastResult(root int, f func() ([]byte, error)) ([]byte, error) {
	var message []byte // the error's class, and then its text or the data
	if c.rank == root {
		data, err := f()
		if err != nil {
			data = []byte(err.Error())
		}
		message = append([]byte{byte(errclass.Of(err))}, data...)
	}
	message, err := c.BcastBytes(message, root, nil)
	if err != nil {
		return nil, err
	}
	if class := errclass.Class(message[0]); class != errclass.Success {
		return nil, class.Errorf("%s", message[1:])
	}
	return message[1:], nil
}
