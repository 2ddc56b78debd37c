package tree

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport/network"
)

// handshakeTime leaves room for several lost packets in a row.
const handshakeTime = 30 * time.Second

// quicConfig has no idle limit of note: heartbeats decide when a host is dead.
func quicConfig() *quic.Config {
	// Small kernel buffers cost a launcher nothing, and the warning would land in the job's output.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	return &quic.Config{HandshakeIdleTimeout: handshakeTime, MaxIdleTimeout: 365 * 24 * time.Hour, MaxIncomingStreams: 1, MaxIncomingUniStreams: -1}
}

// mutualTLS trusts one key, which both ends derive from the secret of their link.
func mutualTLS(secret string) (*tls.Config, error) {
	const name = "covey-oob"
	seed := sha256.Sum256([]byte(secret))
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{name}, NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key) // the same bytes at both ends
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		RootCAs:      trusted, ServerName: name,
		ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
		NextProtos: []string{name}, MinVersion: tls.VersionTLS13,
		CurvePreferences: []tls.CurveID{tls.X25519}, // the greeting fits one datagram
	}, nil
}

type udpStream struct {
	*quic.Stream
	conn *quic.Conn
}

func (s udpStream) Close() error { return s.conn.CloseWithError(0, "") }

// dialUDP connects to whichever of a new agent's addresses proves to be the agent.
func dialUDP(ctx context.Context, addresses []netip.AddrPort, secret string) (io.ReadWriteCloser, error) {
	config, err := mutualTLS(secret)
	if err != nil {
		return nil, err
	}
	own, _ := network.Addresses("") // they only improve the order
	won := make(chan *quic.Conn, 1)
	err = network.Race(ctx, network.Order(addresses, own), func(ctx context.Context, address netip.AddrPort) error {
		conn, err := quic.DialAddr(ctx, address.String(), config, quicConfig())
		if err != nil {
			return err
		}
		select {
		case won <- conn:
			return nil
		default:
			return conn.CloseWithError(0, "")
		}
	})
	if err != nil {
		return nil, fmt.Errorf("over UDP, %w", err)
	}
	conn := <-won
	stream, err := conn.OpenStreamSync(ctx)
	if err != nil {
		return nil, errors.Join(err, conn.CloseWithError(0, ""))
	}
	return udpStream{stream, conn}, nil
}

// acceptUDP listens, announces where, and returns the stream that the parent opens.
func acceptUDP(ctx context.Context, s *settings.Settings, secret string, announce func([]netip.AddrPort) error) (io.ReadWriter, error) {
	config, err := mutualTLS(secret)
	if err != nil {
		return nil, err
	}
	sockets, addresses, err := listenUDP(s)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*connectTime)
	defer cancel()
	opened := make(chan *quic.Stream)
	for _, socket := range sockets {
		listener, err := (&quic.Transport{Conn: socket}).Listen(config, quicConfig())
		if err != nil {
			return nil, err
		}
		defer listener.Close() // the connection that was made lives on
		go acceptStreams(ctx, listener, opened)
	}
	if err := announce(addresses); err != nil {
		return nil, err
	}
	select {
	case stream := <-opened:
		return stream, nil
	case <-ctx.Done():
		return nil, errors.New("the launcher did not connect over UDP")
	}
}

// acceptStreams waits on every connection: the parent may reach several addresses, and uses one.
func acceptStreams(ctx context.Context, listener *quic.Listener, opened chan<- *quic.Stream) {
	for {
		conn, err := listener.Accept(ctx)
		if err != nil {
			return
		}
		go func() {
			if stream, err := conn.AcceptStream(ctx); err == nil {
				opened <- stream
			}
		}()
	}
}

// listenUDP opens a socket on each address that the settings allow.
func listenUDP(s *settings.Settings) (sockets []*net.UDPConn, addresses []netip.AddrPort, err error) {
	ports, err := network.ParsePorts(s.Ports)
	if err != nil {
		return nil, nil, err
	}
	prefixes, err := network.Addresses(s.Iface)
	if err != nil {
		return nil, nil, err
	}
	for _, prefix := range prefixes {
		err = ports.Bind(func(port uint16) error {
			socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(prefix.Addr(), port)))
			if err == nil {
				sockets = append(sockets, socket)
				addresses = append(addresses, netip.AddrPortFrom(prefix.Addr(), socket.LocalAddr().(*net.UDPAddr).AddrPort().Port()))
			}
			return err
		})
	}
	if len(sockets) == 0 {
		return nil, nil, err
	}
	return sockets, addresses, nil
}
