"""Ranks write interleaved columns of HDF5 datasets, together and alone."""
import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
whole = numpy.arange(200 * 60.0).reshape(200, 60)
mine = numpy.s_[:, world.rank :: world.size]
layouts = {"plain": {}, "chunked": {"chunks": (16, 7)}, "compressed": {"chunks": (16, 7), "compression": "gzip"}}

with h5py.File("columns.h5", "w", driver="mpio", comm=world) as file:
    for name, layout in layouts.items():
        dataset = file.create_dataset(name, whole.shape, "f8", **layout)
        with dataset.collective:
            dataset[mine] = whole[mine]
    file.create_dataset("alone", whole.shape, "f8")[mine] = whole[mine]

if world.rank == 0:
    with h5py.File("columns.h5") as file:
        assert len(file) == 4 and all((dataset[()] == whole).all() for dataset in file.values())
    print(world.size, "ranks wrote the file")
