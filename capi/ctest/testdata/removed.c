/* An old source, with names that MPI 3 removed. flags: -std=gnu89 */
#include "check.h"

static int handled_code;

static void handler(MPI_Comm *comm, int *code, ...) { handled_code = *code; }

int main(void)
{
    int lengths[3] = {1, 2, 1};
    MPI_Aint places[3] = {-8, 4, 40}, extent, lb, ub;
    MPI_Datatype types[3] = {MPI_LB, MPI_INT, MPI_UB}, record;
    MPI_Handler_function *function = handler;
    MPI_Errhandler errors;

    start(MPI_THREAD_SINGLE);
    MPI_Type_struct(3, lengths, places, types, &record);
    MPI_Type_extent(record, &extent);
    MPI_Type_lb(record, &lb);
    MPI_Type_ub(record, &ub);
    CHECK(lb == -8 && ub == 40 && extent == 48);
    MPI_Type_hvector(2, 1, 16, MPI_INT, &record);
    MPI_Type_extent(record, &extent);
    MPI_Address(places, &lb);
    CHECK(extent == 20 && lb == (MPI_Aint)places);

    MPI_Errhandler_create(function, &errors);
    MPI_Errhandler_set(WORLD, errors);
    MPI_Probe(9, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(handled_code == MPI_ERR_RANK && MPI_Comm_f2c(MPI_Comm_c2f(WORLD)) == WORLD);
    return MPI_Finalize();
}
