/* The engine sees what the program sets after the engine has been loaded. */
#include "check.h"

int main(void)
{
    MPI_Info info;
    MPI_Request request;
    int out = 0;
    float in;
    setenv("COVEY_EAGER_BUDGET", "nonsense", 1);
    MPI_Info_create_env(3, (char *[]){"fewer", NULL, NULL}, &info);
    CHECK(info != MPI_INFO_NULL);
    unsetenv("COVEY_EAGER_BUDGET");
    setenv("COVEY_CHECK", "1", 1);
    start(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(&in, 1, MPI_FLOAT, 0, 0, WORLD, &request);
    MPI_Send(&out, 1, MPI_INT, 0, 0, WORLD);
    FAILS(MPI_ERR_TYPE, MPI_Wait(&request, MPI_STATUS_IGNORE));
    return MPI_Finalize();
}
