"""The word count of count.go in Python. It prints the seconds, and the same digest.

    mpiexec -n 2 python wordcount.py mpi4py FILE
    python wordcount.py dask FILE WORKERS

Both count whole blocks with collections.Counter, whose loop is in C. Start-up is not timed.
"""

import os
import sys
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched

BLOCK = 1 << 16  # bytes
LINES = 1000  # in a block


def count(blocks: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for block in blocks:
        counts.update(block.split())
    return counts


def merge(parts: Iterable[Counter[str]]) -> Counter[str]:
    total, *others = parts
    for part in others:
        total.update(part)
    return total


def report(start: float, counts: Counter[str]) -> None:
    print(time.perf_counter() - start, sum(zlib.crc32(f"{word} {n}".encode()) for word, n in counts.items()))


def read_blocks(name: str, start: int, end: int) -> Iterator[str]:
    """Yields the lines that start in a range of bytes, many at a time."""
    with open(name, "rb") as file:
        if start > 0:
            file.seek(start - 1)
            file.readline()
        while (left := end - file.tell()) > 0:
            yield (file.read(min(BLOCK, left) - 1) + file.readline()).decode()


def with_mpi4py(name: str) -> None:
    from mpi4py.MPI import COMM_WORLD as comm

    comm.Barrier()
    start, size = time.perf_counter(), os.path.getsize(name)
    blocks = read_blocks(name, size * comm.rank // comm.size, size * (comm.rank + 1) // comm.size)
    if parts := comm.gather(count(blocks)):
        report(start, merge(parts))


def count_lines(lines: Iterable[str]) -> Counter[str]:
    return count(map("".join, batched(lines, LINES)))


def with_dask(name: str, workers: int) -> None:
    from dask.bag import read_text
    from distributed import Client

    with Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        start = time.perf_counter()
        lines = read_text(name, blocksize=min(os.path.getsize(name) // workers, 256 << 20))
        report(start, lines.reduction(count_lines, merge).compute())


if __name__ == "__main__":
    if sys.argv[1] == "dask":
        with_dask(sys.argv[2], int(sys.argv[3]))
    else:
        with_mpi4py(sys.argv[2])
