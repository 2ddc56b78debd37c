/* Splits by hardware follow the ranks' bindings. ranks: 3 */
#define _GNU_SOURCE
#include <sched.h>

#include "check.h"

#define KEY "mpi_hw_resource_type"

/* members returns the size of the split's result, or 0 for MPI_COMM_NULL. */
static int members(int type, const char *resource)
{
    int n = 0;
    MPI_Comm comm;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, KEY, resource);
    MPI_Comm_split_type(WORLD, type, 0, info, &comm);
    MPI_Info_free(&info);
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_size(comm, &n);
        MPI_Comm_free(&comm);
    }
    return n;
}

static int has(MPI_Info info, const char *key, const char *expected)
{
    char value[64];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    return found && strcmp(value, expected) == 0;
}

/* Each resource that holds this rank is a valid name for a split. */
static void check_resources(const char *on_one_cpu)
{
    int keys;
    MPI_Info info;
    MPI_Get_hw_resource_info(&info);
    CHECK(has(info, "hwloc://Machine", "true") && has(info, "hwloc://PU", on_one_cpu));
    MPI_Info_get_nkeys(info, &keys);
    for (int i = 0; i < keys; i++) {
        char key[MPI_MAX_INFO_KEY];
        MPI_Info_get_nthkey(info, i, key);
        CHECK((members(MPI_COMM_TYPE_RESOURCE_GUIDED, key) > 0) == has(info, key, "true"));
    }
    MPI_Info_free(&info);
}

static void bind_to(const cpu_set_t *allowed, int nth)
{
    cpu_set_t one;
    int cpu = -1;
    while (nth >= 0)
        nth -= CPU_ISSET(++cpu, allowed) != 0;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

int main(void)
{
    cpu_set_t allowed;
    start(MPI_THREAD_SINGLE);
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    MPI_Bcast(&allowed, sizeof allowed, MPI_BYTE, 0, WORLD);
    CHECK(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
    int several = CPU_COUNT(&allowed) > 1;
    check_resources(several ? "false" : "true");
    CHECK(members(MPI_COMM_TYPE_HW_UNGUIDED, "ignored") == 0);
    CHECK(members(MPI_COMM_TYPE_HW_GUIDED, "hwloc://Rack") == 0);
    if (!several)
        return MPI_Finalize();

    int together = rank == 2 ? 1 : 2;
    bind_to(&allowed, rank == 2);
    check_resources("true");
    CHECK(members(MPI_COMM_TYPE_HW_GUIDED, "hwloc://PU") == together);
    CHECK(members(MPI_COMM_TYPE_HW_GUIDED, "hwthread") == together);
    CHECK(members(rank ? MPI_COMM_TYPE_HW_UNGUIDED : MPI_UNDEFINED, "ignored") == (rank ? 2 : 0));

    /* The unguided split names a resource that gives the same ranks. */
    char resource[64];
    int length = sizeof resource, found, n;
    MPI_Comm comm;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &comm);
    MPI_Comm_size(comm, &n);
    MPI_Info_get_string(info, KEY, &length, resource, &found);
    CHECK(found && n == together && members(MPI_COMM_TYPE_HW_GUIDED, resource) == together);
    MPI_Info_free(&info);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
