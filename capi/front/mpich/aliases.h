/* MPICH 4's names for procedures that MPI 4.1 added. The generated source includes this. */

OTHER_NAME(MPIX_Delete_error_class, MPI_Remove_error_class)
OTHER_NAME(MPIX_Delete_error_code, MPI_Remove_error_code)
OTHER_NAME(MPIX_Delete_error_string, MPI_Remove_error_string)
