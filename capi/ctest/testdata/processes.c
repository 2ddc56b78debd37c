/* ranks: 2 */
#include "check.h"
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Counts the other group, and parts from it. */
static int part_from(MPI_Comm *other)
{
    int one = 1, count;
    CHECK(MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, *other) == MPI_SUCCESS);
    CHECK(MPI_Comm_disconnect(other) == MPI_SUCCESS);
    return count;
}

static void child(MPI_Comm parent)
{
    char port[MPI_MAX_PORT_NAME];
    int *universe, set;
    MPI_Comm server;
    MPI_Comm_get_attr(WORLD, MPI_UNIVERSE_SIZE, &universe, &set);
    CHECK(size == 3 && set && *universe >= 5);
    CHECK(part_from(&parent) == 2);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
    MPI_Lookup_name("a service", MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 2, WORLD, &server);
    CHECK(part_from(&server) == 2);
}

static void serve_children(char *program)
{
    char port[MPI_MAX_PORT_NAME] = "";
    int codes[3] = {-1, -1, -1};
    MPI_Comm other;
    MPI_Info hurry;
    if (rank == 1) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("a service", MPI_INFO_NULL, port);
    }
    FAILS(MPI_ERR_SPAWN, MPI_Comm_spawn("./missing", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 1, WORLD, &other, MPI_ERRCODES_IGNORE));
    /* The count means something on the root alone, and every rank gets that many codes. */
    FAILS(MPI_ERR_SPAWN, MPI_Comm_spawn("./missing", MPI_ARGV_NULL, rank ? 2 : 0, MPI_INFO_NULL, 1, WORLD, &other, codes));
    CHECK(codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN && codes[2] == -1);
    FAILS(MPI_ERR_ROOT, MPI_Comm_spawn(program, MPI_ARGV_NULL, 3, MPI_INFO_NULL, -1, WORLD, &other, codes));
    MPI_Comm_spawn(rank ? program : NULL, MPI_ARGV_NULL, 3, MPI_INFO_NULL, 1, WORLD, &other, codes);
    CHECK(codes[2] == MPI_SUCCESS && part_from(&other) == 3);
    MPI_Comm_accept(port, MPI_INFO_NULL, 1, WORLD, &other);
    CHECK(part_from(&other) == 3);

    MPI_Info_create(&hurry);
    MPI_Info_set(hurry, "timeout", "1");
    FAILS(MPI_ERR_PORT, MPI_Comm_connect(port, hurry, 1, WORLD, &other));
    if (rank == 1) {
        MPI_Unpublish_name("a service", MPI_INFO_NULL, port);
        MPI_Close_port(port);
        FAILS(MPI_ERR_NAME, MPI_Lookup_name("a service", MPI_INFO_NULL, (char[MPI_MAX_PORT_NAME]){0}));
    }
    FAILS(MPI_ERR_PORT, MPI_Comm_connect(port, MPI_INFO_NULL, 1, WORLD, &other));
    CHECK(other == MPI_COMM_NULL);
}

/* The socket is the program's again afterwards, with nothing left in it. */
static void join(const char *dir)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "socket"};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0), theirs;
    MPI_Comm other;
    CHECK(chdir(dir) == 0);
    CHECK(rank || (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 1) == 0));
    MPI_Barrier(WORLD);
    CHECK(rank ? connect(fd, (struct sockaddr *)&address, sizeof address) == 0 : (fd = accept(fd, NULL, NULL)) >= 0);
    CHECK(MPI_Comm_join(fd, &other) == MPI_SUCCESS);
    CHECK(write(fd, &rank, sizeof rank) == sizeof rank && read(fd, &theirs, sizeof theirs) == sizeof theirs);
    CHECK(theirs == 1 - rank && part_from(&other) == 1);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    setenv("COVEY_IFACE", "lo", 1);
    start(MPI_THREAD_SINGLE);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        child(parent);
    } else {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        serve_children(argv[0]);
        join(argv[1]);
    }
    return MPI_Finalize();
}
