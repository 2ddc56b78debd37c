/* Attributes, info objects and the life of the library. */
#include "check.h"

static char deleted[8];

static int add_one(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep)
{
    *(char **)out = (char *)in + 1;
    *keep = 1;
    return MPI_SUCCESS;
}

static int note(MPI_Comm comm, int key, void *value, void *state)
{
    strncat(deleted, value, 1);
    return MPI_Barrier(comm); /* A callback may call MPI, even within MPI_Finalize. */
}

static void info(void)
{
    MPI_Info hints, copy;
    char text[MPI_MAX_INFO_KEY];
    int length = 3, flag;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "b", "1");
    MPI_Info_set(hints, "a", "long value");
    MPI_Info_dup(hints, &copy);
    MPI_Info_delete(hints, "a");
    MPI_Info_get_string(copy, "a", &length, text, &flag);
    CHECK(flag && length == 11 && !strcmp(text, "lo"));
    MPI_Info_get_nthkey(copy, 0, text);
    MPI_Info_get_nkeys(hints, &length);
    CHECK(!strcmp(text, "b") && length == 1);
    MPI_Info_free(&hints);
    CHECK(hints == MPI_INFO_NULL);
    MPI_Info_create_env(0, NULL, &hints);
    MPI_Info_get(hints, "maxprocs", 9, text, &flag);
    CHECK(flag && !strcmp(text, "1"));
}

static void aligned_memory(void)
{
    MPI_Info hints;
    char *memory;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "mpi_minimum_memory_alignment", "65536");
    for (int i = 0; i < 3; i++) {
        MPI_Alloc_mem(100, hints, &memory);
        CHECK((uintptr_t)memory % 65536 == 0 && memory[99] == 0);
    }
    MPI_Free_mem(memory);
}

int main(void)
{
    int first, second, flag;
    char *value;
    MPI_Comm copy;
    info();
    MPI_Initialized(&flag);
    CHECK(!flag);
    start(MPI_THREAD_SINGLE);
    aligned_memory();

    MPI_Comm_create_keyval(add_one, note, &first, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note, &second, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, first, "ab");
    MPI_Comm_set_attr(MPI_COMM_SELF, second, "x");
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_get_attr(copy, first, &value, &flag);
    CHECK(flag && *value == 'b');
    MPI_Comm_get_attr(copy, second, &value, &flag);
    CHECK(!flag);
    MPI_Comm_free_keyval(&first);
    MPI_Comm_free(&copy);

    MPI_Finalize();
    MPI_Finalized(&flag);
    CHECK(flag && !strcmp(deleted, "bxa"));
}
