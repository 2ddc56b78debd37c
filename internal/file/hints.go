package file

import "slices"

// Hints tune collective access, like ROMIO's cb_nodes and cb_buffer_size. Zero means the
// default.
type Hints struct {
	Aggregators int // ranks that read and write for the others
	ChunkBytes  int // how much each does at a time
}

const (
	aggregatorsPerHost = 4
	// A chunk on one host stays in the cache between its assembly and its system
	// call. A file server wants larger requests.
	localChunkBytes, remoteChunkBytes = 512 << 10, 4 << 20
	minChunkBytes, maxChunkBytes      = 4 << 10, 256 << 20
)

// From these run lengths on, two-phase I/O costs more than it saves. They are by [Direction].
var (
	localLongRun  = [2]int{Read: 8 << 10, Write: 128 << 10}
	remoteLongRun = [2]int{Read: 1 << 20, Write: 1 << 20}
)

// SetHints changes the hints to those of rank 0. It is collective.
func (f *File) SetHints(h Hints) error { return f.collectively(func() error { return f.setHints(h) }) }

// Hints returns the hints in force.
func (f *File) Hints() Hints { return *f.hints.Load() }

func (f *File) setHints(h Hints) error {
	values, err := allgather(f, h, nil)
	if err != nil {
		return err
	}
	h = values[0].value
	// Take each host's first rank, then each one's second, and so on.
	var layers [][]int
	seen, hostOf := map[int]int{}, f.comm.Engine().Nodes(f.comm.Group())
	for rank := range f.comm.Size() {
		host := hostOf(rank)
		if seen[host] == len(layers) {
			layers = append(layers, nil)
		}
		layers[seen[host]] = append(layers[seen[host]], rank)
		seen[host]++
	}
	if h.Aggregators <= 0 {
		layers = layers[:min(len(layers), aggregatorsPerHost)]
	}
	ranks := slices.Concat(layers...)
	if h.Aggregators > 0 {
		ranks = ranks[:min(len(ranks), h.Aggregators)]
	}
	if f.oneClient {
		ranks = ranks[:1]
	}
	f.aggregation = aggregation{aggregators: ranks, chunkBytes: localChunkBytes, longRun: localLongRun}
	if len(seen) > 1 || f.remote {
		f.chunkBytes, f.longRun = remoteChunkBytes, remoteLongRun
	}
	if h.ChunkBytes > 0 {
		f.chunkBytes = max(minChunkBytes, min(h.ChunkBytes, maxChunkBytes))
	}
	f.hints.Store(&Hints{len(ranks), f.chunkBytes})
	return nil
}
