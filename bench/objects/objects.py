"""The rows of main.go, with mpi4py's pickled objects."""

import statistics
import time
from collections.abc import Callable

import numpy
from mpi4py import MPI

BATCHES = 7
LEAST_BATCH = 0.01  # seconds

comm = MPI.COMM_WORLD
rank = comm.Get_rank()


def batch(calls: int, call: Callable[[int], object]) -> float:
    comm.Barrier()
    start = time.perf_counter()
    for i in range(calls):
        call(i % 2)
    return comm.allreduce(time.perf_counter() - start, MPI.MAX)


def row(operation: str, name: str, call: Callable[[int], object]) -> None:
    calls = 2
    while batch(calls, call) < LEAST_BATCH:
        calls *= 2
    took = statistics.median(batch(calls, call) for _ in range(BATCHES))
    if rank == 0:
        print(f"{operation}\t{name}\t{took / calls * 1e6:.3f}")


def rows(name: str, value: object) -> None:
    row("send", name, lambda sender: comm.send(value, 1 - sender) if sender == rank else comm.recv(None, sender))
    row("bcast", name, lambda sender: comm.bcast(value, sender))
    row("allgather", name, lambda _: comm.allgather(value))


task = {"Name": "sample", "Step": 7, "Weights": [1.0, 2.0, 3.0]}
words = [f"word{i}" for i in range(1000)]
numbers = numpy.arange(1 << 20) / 3
rows("int", 12345)
rows("string", "a few words")
rows("struct", task)
rows("any-map", task)
rows("strings", words)
rows("map", {word: i for i, word in enumerate(words)})
rows("floats-64K", numbers[: 1 << 13])
rows("floats-8M", numbers)
