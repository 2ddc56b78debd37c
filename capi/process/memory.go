package process

import (
	"sync"

	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/internal/memory"
)

// HeapHost returns the host, ready to allocate for a C program.
var HeapHost = sync.OnceValue(func() memory.Host {
	host := Engine.Host()
	host.ServeC(&loader.Shared.ForkTable)
	return host
})
