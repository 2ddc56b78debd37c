package control

import (
	"bytes"
	"errors"
	"net"
	"testing"
)

// greeted returns a channel, the launcher's end of it, and news of its loss.
func greeted(t *testing.T) (*Conn, net.Conn, chan struct{}) {
	ours, launcher := net.Pipe()
	orphaned := make(chan struct{})
	go func() {
		hello, _ := Read(launcher)
		_, _ = launcher.Write(hello.Reply(HelloReply([SecretSize]byte{SecretSize - 1: 7}, "port"), nil).Encode())
	}()
	c, err := New(ours, func() { close(orphaned) })
	if err != nil || c.Secret[SecretSize-1] != 7 || c.Parent != "port" {
		t.Fatalf("%+v, %v", c, err)
	}
	t.Cleanup(func() { c.Close() })
	return c, launcher, orphaned
}

func TestNoticesWaitForTheirHandlerAndRequestsDoNot(t *testing.T) {
	c, launcher, _ := greeted(t)
	_, _ = launcher.Write(Message{Tag: TagFailed, Data: []byte(`{"Rank":3}`)}.Encode())
	_, _ = launcher.Write(Message{Tag: 99, ID: 5}.Encode())
	if m, err := Read(launcher); err != nil || m.Tag != TagRefusal || m.ID != 5 {
		t.Fatalf("an unserved request got %v, %v", m, err)
	}
	dead := -1
	if c.OnFailure(func(f Failure) { dead = f.Rank }); dead != 3 {
		t.Errorf("the early notice named rank %d", dead)
	}
	c.Handle(99, func(data []byte) ([]byte, error) { return append(data, '!'), nil })
	_, _ = launcher.Write(Message{Tag: 99, ID: 6, Data: []byte("hi")}.Encode())
	if m, err := Read(launcher); err != nil || string(m.Data) != "hi!" || m.ID != 6 {
		t.Errorf("a request got %v, %v", m, err)
	}
}

func TestLosingTheLauncherEndsCalls(t *testing.T) {
	c, launcher, orphaned := greeted(t)
	go func() {
		_, _ = Read(launcher)
		launcher.Close()
	}()
	if _, err := c.Call(TagSpawn, nil); !errors.Is(err, ErrClosed) {
		t.Errorf("the call gave %v", err)
	}
	<-orphaned
}

func FuzzDecode(f *testing.F) {
	f.Add(Message{TagAbort, 1, []byte("data")}.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := Decode(data); err == nil && !bytes.HasPrefix(data, m.Encode()) {
			t.Errorf("%v does not encode as it was read", m)
		}
	})
}
