/* Procedures that need no engine, in any ABI. The generator finds them by name.
 *
 * If capi/proc has no function for MPI_x, local_MPI_x is the procedure.
 * Otherwise it runs first, and returns true if it has done all the work. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "direct.h"
#include "handles.h"
#include "sentinels.h"
#include "shell.h"

#define REQUIRE(pointer)                                                              \
    if (!(pointer)) {                                                                 \
        const int64_t names[] = {(int64_t)&__func__[sizeof "local"], (int64_t) #pointer}; \
        return covey_call(COVEY_NULL_ARGUMENT, names, 0);                             \
    }

#define SHARED(field) __atomic_load_n(&covey_shared.field, __ATOMIC_ACQUIRE)

static double seconds(struct timespec t) { return t.tv_sec + 1e-9 * t.tv_nsec; }

static double local_MPI_Wtime(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return seconds(t);
}

static double local_MPI_Wtick(void)
{
    struct timespec t;
    clock_getres(CLOCK_MONOTONIC, &t);
    return seconds(t);
}

static int local_MPI_Initialized(int *flag)
{
    REQUIRE(flag)
    *flag = SHARED(initialized);
    return MPI_SUCCESS;
}

static int local_MPI_Finalized(int *flag)
{
    REQUIRE(flag)
    *flag = SHARED(finalized);
    return MPI_SUCCESS;
}

static int local_MPI_Get_version(int *version, int *subversion)
{
    REQUIRE(version) REQUIRE(subversion)
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

static int local_MPI_Abi_get_version(int *abi_major, int *abi_minor)
{
    REQUIRE(abi_major) REQUIRE(abi_minor)
    *abi_major = MPI_ABI_VERSION;
    *abi_minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

static int local_MPI_Get_library_version(char *version, int *resultlen)
{
    REQUIRE(version) REQUIRE(resultlen)
    *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Covey %s (%s)", COVEY_VERSION, COVEY_REVISION);
    return MPI_SUCCESS;
}

static int local_MPI_Get_address(const void *location, MPI_Aint *address)
{
    REQUIRE(address)
    if (covey_binding && (covey_binding->flags & COVEY_REFUSALS))
        return covey_call(COVEY_REFUSED, ((const int64_t[]){(int64_t) "MPI_Get_address", 0}), 0);
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

static MPI_Aint local_MPI_Aint_add(MPI_Aint base, MPI_Aint disp) { return (uintptr_t)base + disp; }
static MPI_Aint local_MPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2) { return (uintptr_t)addr1 - addr2; }

/* The standard gives this procedure meaning only in a profiler. */
static int local_MPI_Pcontrol(int level)
{
    (void)level;
    return MPI_SUCCESS;
}

/* A forked child has no engine, but runs the program's destructors. Its copy goes when it exits. */
static bool local_MPI_Free_mem(void *base)
{
    (void)base;
    return covey_forked;
}

static int local_MPI_Comm_toint(MPI_Comm h) { return HANDLE_TO_FORTRAN(MPI_Comm, h); }
static MPI_Comm local_MPI_Comm_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Comm, i); }
static int local_MPI_Errhandler_toint(MPI_Errhandler h) { return HANDLE_TO_FORTRAN(MPI_Errhandler, h); }
static MPI_Errhandler local_MPI_Errhandler_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Errhandler, i); }
static int local_MPI_File_toint(MPI_File h) { return HANDLE_TO_FORTRAN(MPI_File, h); }
static MPI_File local_MPI_File_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_File, i); }
static int local_MPI_Group_toint(MPI_Group h) { return HANDLE_TO_FORTRAN(MPI_Group, h); }
static MPI_Group local_MPI_Group_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Group, i); }
static int local_MPI_Info_toint(MPI_Info h) { return HANDLE_TO_FORTRAN(MPI_Info, h); }
static MPI_Info local_MPI_Info_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Info, i); }
static int local_MPI_Message_toint(MPI_Message h) { return HANDLE_TO_FORTRAN(MPI_Message, h); }
static MPI_Message local_MPI_Message_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Message, i); }
static int local_MPI_Op_toint(MPI_Op h) { return HANDLE_TO_FORTRAN(MPI_Op, h); }
static MPI_Op local_MPI_Op_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Op, i); }
static int local_MPI_Request_toint(MPI_Request h) { return HANDLE_TO_FORTRAN(MPI_Request, h); }
static MPI_Request local_MPI_Request_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Request, i); }
static int local_MPI_Session_toint(MPI_Session h) { return HANDLE_TO_FORTRAN(MPI_Session, h); }
static MPI_Session local_MPI_Session_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Session, i); }
static int local_MPI_Type_toint(MPI_Datatype h) { return HANDLE_TO_FORTRAN(MPI_Datatype, h); }
static MPI_Datatype local_MPI_Type_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Datatype, i); }
static int local_MPI_Win_toint(MPI_Win h) { return HANDLE_TO_FORTRAN(MPI_Win, h); }
static MPI_Win local_MPI_Win_fromint(int i) { return HANDLE_FROM_FORTRAN(MPI_Win, i); }

static void *real_status(const void *status)
{
    void *real = status_from_fortran(status);
    return real == MPI_STATUS_IGNORE ? NULL : real;
}

/* A status has one layout in C and in all three bindings of Fortran. */
#define COPY_STATUS(from, to)                            \
    {                                                    \
        from = real_status(from);                        \
        to = real_status(to);                            \
        REQUIRE(from) REQUIRE(to)                        \
        memmove(to, from, sizeof(MPI_Status));           \
        return MPI_SUCCESS;                              \
    }

static int local_MPI_Status_c2f(const void *c_status, void *f_status) COPY_STATUS(c_status, f_status)
static int local_MPI_Status_c2f08(const void *c_status, void *f08_status) COPY_STATUS(c_status, f08_status)
static int local_MPI_Status_f082c(const void *f08_status, void *c_status) COPY_STATUS(f08_status, c_status)
static int local_MPI_Status_f082f(const void *f08_status, void *f_status) COPY_STATUS(f08_status, f_status)
static int local_MPI_Status_f2c(const void *f_status, void *c_status) COPY_STATUS(f_status, c_status)
static int local_MPI_Status_f2f08(const void *f_status, void *f08_status) COPY_STATUS(f_status, f08_status)
