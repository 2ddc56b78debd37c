/* Opens each library that it is given. It calls hello in it or, without one, prints what the library is. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        static char version[8192];
        int length;
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*hello)(void) = library ? dlsym(library, "hello") : NULL;
        int (*get_version)(char *, int *) = library ? dlsym(library, "MPI_Get_library_version") : NULL;
        if (hello)
            return hello();
        if (!get_version)
            puts(library ? "other" : "none");
        else if (get_version(version, &length), !strstr(version, "Covey"))
            puts(version);
        else
            puts(dlsym(library, "ompi_mpi_comm_world") ? "openmpi" : dlsym(library, "MPI_UNWEIGHTED") ? "mpich" : "standard");
    }
}
