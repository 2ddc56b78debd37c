from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    with MPIPoolExecutor(2) as pool:
        total = sum(pool.map(pow, range(10), [2] * 10))
        print(pool.num_workers, "workers sum to", total)
