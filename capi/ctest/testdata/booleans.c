/* A Fortran binding of another maker tells the library what .TRUE. is. ranks: 3 */
#include "check.h"

int main(void)
{
    int yes = -1, no = 0, set, values[2], results[2];
    MPI_Info info;

    start(MPI_THREAD_SINGLE);
    MPI_Abi_get_fortran_info(&info);
    MPI_Abi_get_fortran_booleans(4, results, results + 1, &set);
    CHECK(info == MPI_INFO_NULL && !set);

    values[0] = yes, values[1] = rank == 1 ? yes : no;
    MPI_Allreduce(values, results, 2, MPI_LOGICAL, MPI_LOR, WORLD);
    CHECK(results[0] == 1 && results[1] == 1);
    MPI_Abi_set_fortran_booleans(4, &yes, &no);
    MPI_Allreduce(values, results, 2, MPI_LOGICAL, MPI_LOR, WORLD);
    CHECK(results[0] == yes && results[1] == yes);
    MPI_Allreduce(values, results, 2, MPI_LOGICAL, MPI_LAND, WORLD);
    CHECK(results[0] == yes && results[1] == no);
    MPI_Allreduce(values, results, 2, MPI_INT, MPI_LAND, WORLD);
    CHECK(results[0] == 1 && results[1] == 0);
    return MPI_Finalize();
}
