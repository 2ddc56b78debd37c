package file

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// BenchmarkInterleavedWrite has two ranks write alternate blocks of a new file, and delete it.
func BenchmarkInterleavedWrite(b *testing.B) {
	const ranks, total = 2, 256 << 20
	data := noise(0, total)
	for _, block := range []int{64, 4 << 10, 1 << 20} {
		b.Run(fmt.Sprint(block), func(b *testing.B) {
			b.SetBytes(total)
			path, options := filepath.Join(b.TempDir(), "data"), Options{Flag: readWrite.Flag, Perm: 0o600, DeleteOnClose: true}
			jobtest.Run(b, jobtest.Shared.Start(b, ranks, settings.Default()), func(e *protocol.Engine) {
				c := comm.World(e)
				view := View{c.Rank() * block, must(datatype.Resized(datatype.Opaque(block), 0, ranks*block))}
				mine := datatype.Bytes(data[c.Rank()*total/ranks:][:total/ranks])
				for range b.N {
					f := must(Open(c, path, options))
					must(f.Do(Access{Direction: Write, Collective: true, View: view, Data: mine}))
					check(b, f.Close())
				}
			})
		})
	}
}
