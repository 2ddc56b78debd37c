/* Usage: port serve|call FILE. The port's name goes from one job to the other in FILE. */
#include "check.h"
#include <unistd.h>

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME] = "";
    int one = 1, others;
    MPI_Comm other;
    setenv("COVEY_IFACE", "lo", 1);
    start(MPI_THREAD_SINGLE);
    if (strcmp(argv[1], "serve") == 0) {
        if (rank == 0) {
            MPI_Open_port(MPI_INFO_NULL, port);
            CHECK(symlink(port, argv[2]) == 0); /* which appears whole or not at all */
        }
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &other);
    } else {
        while (readlink(argv[2], port, sizeof port - 1) < 0)
            usleep(10000);
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &other);
    }
    MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, other);
    printf("met %d\n", others);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
