"""Calls whose handles, constants, statuses and callbacks differ between the ABIs."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size

status = MPI.Status()
assert world.sendrecv({"from": rank}, right, sendtag=7, status=status) == {"from": left}
assert (status.source, status.tag) == (left, 7)


def add(given, total, datatype):
    assert datatype == MPI.INT
    memoryview(total).cast("i")[0] += memoryview(given).cast("i")[0]


ones = array("i", [1])
world.Allreduce(MPI.IN_PLACE, ones, MPI.Op.Create(add))
assert ones[0] == size

# Rank 0 starts the nonblocking collective first, and the others the blocking one.
if rank == 0:
    request = world.Ibarrier()
assert world.allreduce(1) == size
world.Barrier()
if rank != 0:
    request = world.Ibarrier()
request.Wait()

cell = array("i", [-1])
window = MPI.Win.Create(cell, comm=world)
window.Fence()
mine = array("i", [rank])
window.Put(mine, right)
window.Fence()
window.Free()
assert cell[0] == left

try:
    world.Send(cell, size)
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RANK
else:
    raise AssertionError("a send to no rank succeeded")

if rank == 0:
    print(size, "ranks on", MPI.Get_library_version())
