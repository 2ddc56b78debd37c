/* libmpicxx, the library of MPICH's C++ bindings, which MPI 3 removed. MPICH's mpicxx links it into every
 * program, but only one that uses those bindings imports anything. So it has no symbols. */
