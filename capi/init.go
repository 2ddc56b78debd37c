package capi

import (
	"fmt"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// Abort is MPI_Abort.
func Abort(_ Handle, code int) { abort(code, fmt.Sprintf("MPI_Abort was called with code %d", code)) }

// Init is MPI_Init.
func Init(argc, argv Address) error {
	return InitThread(argc, argv, abi.MPI_THREAD_SINGLE, OutInt{})
}

// InitThread is MPI_Init_thread.
func InitThread(_, _ Address, required int, provided OptionalInt) error {
	switch {
	case shared.finalized.Load() != 0:
		return notRunning()
	case shared.initialized.Load() != 0:
		return errclass.Other.Errorf("MPI is initialised already")
	}
	if err := join(); err != nil {
		return err
	}
	for h, c := range map[Handle]*Comm{abi.MPI_COMM_WORLD: process.world, abi.MPI_COMM_SELF: process.self} {
		c.handle = h
		comms.define(h, c)
	}
	if launcher := process.job.Launcher; launcher != nil {
		worldAttributes.appNum, worldAttributes.universeSize = int32(launcher.Info().AppNum), int32(launcher.Info().UniverseSize)
	}
	mainThread = libc.Thread()
	provided.Set(provideThreads(required))
	for i := range shared.typeSizes {
		if t := datatypes.find(abi.MPI_DATATYPE_NULL + Handle(i)); t != nil {
			shared.typeSizes[i] = uint8(t.layout.Size())
		}
	}
	shared.worldRank.Store(int32(process.world.core.Rank()))
	shared.worldSize.Store(int32(process.world.core.Size()))
	shared.initialized.Store(1)
	return nil
}

// Finalize is MPI_Finalize.
func Finalize() error {
	if comms.find(abi.MPI_COMM_WORLD) == nil {
		return notRunning()
	}
	for _, c := range []*Comm{process.self, process.world} {
		if err := c.deleteAttributes(); err != nil {
			return c.raise(err)
		}
	}
	if shared.leaveAtExit.Load() == 0 {
		if err := leave(); err != nil {
			return err
		}
	}
	shared.worldSize.Store(0)
	shared.finalized.Store(1)
	comms.define(abi.MPI_COMM_WORLD, nil)
	comms.define(abi.MPI_COMM_SELF, nil)
	users.Add(-1)
	return nil
}
