// The memory of a whole job on one host, after every pair of ranks has exchanged 64 KiB.
// It does that with all messages at once, then in shifts, and then by MPI_Alltoall.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BLOCK = 64 << 10 };

static int rank, ranks;

// kibibytes returns the number after a label in a file of /proc.
static double kibibytes(const char *path, const char *label) {
	FILE *file = fopen(path, "r");
	char line[256];
	double value = 0;
	while (fgets(line, sizeof line, file))
		if (strncmp(line, label, strlen(label)) == 0) value = atof(line + strlen(label));
	fclose(file);
	return value;
}

static void all_at_once(char *out, char *in) {
	MPI_Request *requests = malloc(2 * ranks * sizeof *requests);
	for (int i = 0; i < ranks; i++) {
		int peer = (rank + i) % ranks;
		MPI_Irecv(in + (size_t)peer * BLOCK, BLOCK, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[2 * i]);
		MPI_Isend(out + (size_t)peer * BLOCK, BLOCK, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[2 * i + 1]);
	}
	MPI_Waitall(2 * ranks, requests, MPI_STATUSES_IGNORE);
	free(requests);
}

static void in_shifts(char *out, char *in) {
	for (int i = 0; i < ranks; i++) {
		int to = (rank + i) % ranks, from = (rank + ranks - i) % ranks;
		MPI_Sendrecv(out + (size_t)to * BLOCK, BLOCK, MPI_BYTE, to, 0, in + (size_t)from * BLOCK, BLOCK, MPI_BYTE, from, 0,
			MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
}

static void collective(char *out, char *in) { MPI_Alltoall(out, BLOCK, MPI_BYTE, in, BLOCK, MPI_BYTE, MPI_COMM_WORLD); }

// measure unmaps its buffers before it counts, so that only the library's memory is left.
static void measure(const char *name, void (*exchange)(char *out, char *in)) {
	size_t length = (size_t)ranks * BLOCK;
	char *out = mmap(NULL, 2 * length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *in = out + length;
	memset(out, rank, length);
	memset(in, ~rank, length);
	MPI_Barrier(MPI_COMM_WORLD);
	double start = MPI_Wtime();
	exchange(out, in);
	MPI_Barrier(MPI_COMM_WORLD);
	double seconds = MPI_Wtime() - start;
	for (size_t i = 0; i < length; i += 256)
		if (in[i] != (char)(i / BLOCK)) MPI_Abort(MPI_COMM_WORLD, 1);
	munmap(out, 2 * length);
	MPI_Barrier(MPI_COMM_WORLD);

	double own[] = {kibibytes("/proc/self/smaps_rollup", "Pss_Shmem:"), kibibytes("/proc/self/smaps_rollup", "Pss:"),
		kibibytes("/proc/self/status", "VmPTE:")}, sum[3];
	MPI_Allreduce(own, sum, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	if (rank == 0)
		printf("%d ranks, %-11s %6.2f s; MiB: %6.1f shared, %7.1f in all, %6.1f of page tables\n", ranks, name, seconds,
			sum[0] / 1024, sum[1] / 1024, sum[2] / 1024);
}

int main(int argc, char **argv) {
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	measure("all at once", all_at_once);
	measure("in shifts", in_shifts);
	measure("alltoall", collective);
	return MPI_Finalize();
}
