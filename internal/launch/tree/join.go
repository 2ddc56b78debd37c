package tree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/covey-mpi/covey/internal/bootstrap/seal"
	"github.com/covey-mpi/covey/internal/launch/oob"
)

// AgentFlag is the first argument that tells the launcher's executable to be an
// agent. A second argument is the directory of shipped files.
const AgentFlag = "--agent"

// The greeting is an agent's first line. Its number changes with the protocol.
const (
	greetingPrefix = "covey-agent "
	greeting       = greetingPrefix + "4"
)

// setup is what a new agent is told.
type setup struct {
	Config  Config
	Subtree []Target // itself, then the hosts that it starts
	Sizes   []int64  // of the files to ship, which follow
}

// A udpEndpoint is an agent's answer if the link is to use UDP.
type udpEndpoint struct {
	Addresses []netip.AddrPort
	Secret    string // proves both ends
}

// Join makes this process a node of the tree whose parent is at the other end of
// in and out, and starts the hosts below it. When the parent is lost, the
// router's inbox gets a Quit.
func Join(in io.Reader, out io.Writer, shipped string) (*Router, error) {
	stream, err := seal.Stream(struct {
		io.Reader
		io.Writer
	}{in, out}, greeting+"\n")
	if err != nil {
		return nil, err
	}
	var hello setup
	if err := expect(stream, oob.Setup, &hello); err != nil {
		return nil, err
	}
	if len(hello.Subtree) == 0 {
		return nil, errors.New("the launcher did not name this host")
	}
	outbox := oob.NewMailbox()
	r := newRouter(hello.Subtree[0].Node, hello.Config, outbox.Send)
	r.shipped = shipped
	if err := r.shipPrograms(stream, hello.Sizes, receiveFile); err != nil {
		return nil, err
	}
	if err := r.makeLinks(); err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(context.Background())
	if hello.Config.Settings.OOB == "udp" {
		go func() {
			_, _ = io.Copy(io.Discard, in) // any end of it is the parent's
			end()
		}()
		secret, first := rand.Text(), stream
		stream, err = acceptUDP(ctx, &hello.Config.Settings, secret, func(addresses []netip.AddrPort) error {
			return oob.Write(first, oob.Message{Tag: oob.Address, Data: oob.Pack(udpEndpoint{addresses, secret})})
		})
		if err != nil {
			end()
			return nil, err
		}
	}
	r.StartAgents(hello.Subtree[1:])
	go func() {
		defer end()
		_ = oob.Link(ctx, stream, outbox, r.route) // there is nobody left to tell why
		r.Inbox.Send(oob.Message{Tag: oob.Quit})
	}()
	return r, nil
}

// expect reads a message with the given tag into value.
func expect(r io.Reader, tag oob.Tag, value any) error {
	m, err := oob.Read(r)
	if err != nil {
		return err
	}
	if m.Tag != tag {
		return fmt.Errorf("expected a %v message, got %v", tag, m.Tag)
	}
	return oob.Unpack(m.Data, value)
}
