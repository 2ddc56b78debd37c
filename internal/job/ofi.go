package job

import (
	"fmt"
	"os"
	"strings"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport/ofi"
)

// ofiKey is the key of a rank's address in libfabric.
const ofiKey = "ofi"

// openOFI opens the network that the user has chosen in place of TCP, if any, and publishes its address.
func (j *Job) openOFI(config *protocol.Config, localRank int, oneHost bool) error {
	s := &config.Settings
	if _, used := s.OFI(); !used {
		if !oneHost && config.Rank == 0 && s.Network == "" && !s.TCP {
			mentionAdapters()
		}
		return nil
	}
	library, device, err := ofi.Select(s, config.Size, localRank, oneHost)
	if err == nil {
		j.ofi, err = ofi.Open(library, device, ofi.Config{
			Self: group.Proc(config.Rank), Size: config.Size,
			Address: func(peer group.Proc) ([]byte, error) { return j.Launcher.Get(int(peer), ofiKey) },
			Fatal: func(peer group.Proc, cause error) bool { // In the last fence, the peer may have left.
				return !j.inLastFence.Load() && j.onConnectionLost(peer, cause)
			},
			Notice: func(text string) { printNotice(fmt.Sprintf("rank %d %s", config.Rank, text)) },
		})
	}
	if err != nil {
		return fmt.Errorf("--network %s: %w", s.Network, err)
	}
	return j.Launcher.Put(ofiKey, j.ofi.Address())
}

func mentionAdapters() {
	if adapters := ofi.Adapters(); len(adapters) > 0 {
		fmt.Fprintf(os.Stderr, "covey: this job uses encrypted TCP, though this host has RDMA (%s); choose with --network ofi or --network tcp\n",
			strings.Join(adapters, ", "))
	}
}

// checkUnusedNetwork refuses a network that the user has asked for and that is absent, in a job
// that does not need it. What the site has set may well be absent, as on a login node.
func checkUnusedNetwork(config *protocol.Config) error {
	s := &config.Settings
	if _, used := s.OFI(); !used || config.Rank != 0 || os.Getenv(settings.Variable("network")) == "" {
		return nil
	}
	if _, _, err := ofi.Select(s, config.Size, 0, true); err != nil {
		return fmt.Errorf("--network %s: %w", s.Network, err)
	}
	return nil
}

// UseOFI has an engine reach through t the ranks that its earlier transports do not.
func UseOFI(config *protocol.Config, t *ofi.Transport) {
	config.Transports = append(config.Transports, t)
	if !config.Settings.Survive { // A provider need not end an access to a dead peer's memory, so all is then copied.
		config.Domain = memory.WithNetwork(config.Host.Domain(config.Settings.KernelCopy), config.Host.Shares, t)
	}
}

// logOFI says how the rank's bytes have travelled.
func (j *Job) logOFI() {
	if j.ofi != nil && j.Engine.Settings().Verbose {
		s := j.ofi.Statistics()
		fmt.Fprintf(os.Stderr, "covey: rank %d used %v: copied %d bytes of messages and %d of gets and puts; read %d and wrote %d with no copy; did %d atomics\n",
			j.Engine.Self(), j.ofi.Device(), s.Sent, s.Staged, s.Read, s.Written, s.Atomics)
	}
}
