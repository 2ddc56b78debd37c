/* What a front has to convert, for any vendor's header and three ranks. */
#include <stdint.h>

#include "check.h"
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

enum { MANY = 700 }; /* more than a front keeps on the stack */

static void statuses(void)
{
    static MPI_Request requests[2 * MANY];
    static MPI_Status all[2 * MANY];
    static int in[MANY];
    int left = (rank + size - 1) % size, count, flag, index;
    MPI_Status status = {.MPI_ERROR = 1234};
    MPI_Count elements;

    MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 5, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && status.MPI_ERROR == 1234);

    status.MPI_SOURCE = status.MPI_TAG = -77;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 99999, WORLD, requests);
    MPI_Testany(1, requests, &index, &flag, &status);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Test(requests, &flag, &status);
    CHECK(!flag && status.MPI_SOURCE == -77 && status.MPI_TAG == -77);
    MPI_Cancel(requests);
    MPI_Wait(requests, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag && requests[0] == MPI_REQUEST_NULL);

    MPI_Status_set_elements_x(&status, MPI_SHORT, 5000000000);
    MPI_Get_elements_x(&status, MPI_BYTE, &elements);
    MPI_Test_cancelled(&status, &flag);
    CHECK(elements == 10000000000 && flag);

    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(&in[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[i]);
        MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, i, WORLD, &requests[MANY + i]);
    }
    MPI_Waitall(2 * MANY, requests, all);
    for (int i = 0; i < MANY; i++) {
        MPI_Get_count(&all[i], MPI_INT, &count);
        CHECK(requests[i] == MPI_REQUEST_NULL && all[i].MPI_SOURCE == left && all[i].MPI_TAG == i && count == 1 && in[i] == left);
    }
    MPI_Barrier(WORLD);
}

static MPI_Comm handled_comm;
static int handled_code;

static void handler(MPI_Comm *comm, int *code, ...) { handled_comm = *comm, handled_code = *code; }
static int refuse(MPI_Comm comm, int key, void *value, void *code) { return comm == MPI_COMM_SELF ? *(int *)code : MPI_SUCCESS; }

static void errors(void)
{
    MPI_Errhandler h;
    MPI_Request request;
    MPI_Status status;
    int class, code, flag, key, *last, two[2] = {0}, length;
    char text[MPI_MAX_ERROR_STRING + 1];

    MPI_Comm_create_errhandler(handler, &h);
    MPI_Comm_set_errhandler(WORLD, h);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_ERR_ROOT, MPI_Bcast(two, 1, MPI_INT, size, WORLD));
    CHECK(handled_comm == WORLD && handled_code == MPI_ERR_ROOT);

    /* No invalid value becomes a sentinel of the standard ABI. */
    for (int n = -9; n < 0; n++) {
        FAILS(n == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK, MPI_Send(two, 1, MPI_INT, n, 0, WORLD));
        FAILS(n == MPI_ANY_TAG ? MPI_SUCCESS : MPI_ERR_TAG, MPI_Iprobe(0, n, WORLD, &flag, MPI_STATUS_IGNORE));
    }
    FAILS(MPI_ERR_TYPE, MPI_Send(two, 1, (MPI_Datatype)0x7ffffff0, 0, 0, WORLD));

    MPI_Irecv(two, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(two, 2, MPI_INT, 0, 0, MPI_COMM_SELF);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(1, &request, &status));
    CHECK(status.MPI_ERROR == MPI_ERR_TRUNCATE);

    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &flag);
    CHECK(class > MPI_ERR_LASTCODE && *last >= code);
    MPI_Error_class(code, &flag);
    CHECK(flag == class);
    memset(text, 'x', sizeof text);
    text[MPI_MAX_ERROR_STRING - 1] = 0;
    MPI_Add_error_string(code, text);
    MPI_Error_string(code, text, &length);
    CHECK(length == MPI_MAX_ERROR_STRING - 1 && text[MPI_MAX_ERROR_STRING] == 'x');

    /* Any number that a callback returns comes back as it was. */
    const int others[] = {-1, 1001, 1018, 16383, 16384, 0x3ffffffe, 0x3fffffff, 0x40000000, 0x7fffbffe, 0x7fffbfff, 0x7fffffff};
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, refuse, &key, &code);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    for (int i = 0; i < 110; i++) {
        code = i < 11 ? others[i] : i - 10;
        FAILS(code, MPI_Comm_delete_attr(MPI_COMM_SELF, key));
    }
    code = MPI_SUCCESS;
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);

    /* Only the root knows how many codes there are. */
    int codes[3] = {0, 0, 77};
    MPI_Comm children;
    FAILS(MPI_ERR_SPAWN, MPI_Comm_spawn("/no/such/program", MPI_ARGV_NULL, rank ? -5 : 2, MPI_INFO_NULL, 0, WORLD, &children, codes));
    CHECK(codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN && codes[2] == 77);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void add_pairs(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_2INT);
    for (int i = 0; i < 2 * *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static int query(void *state, MPI_Status *status)
{
    status->MPI_SOURCE = MPI_PROC_NULL;
    status->MPI_TAG = 8;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *state) { return MPI_SUCCESS; }
static int cancel(void *state, int complete) { return MPI_SUCCESS; }

static void callbacks(void)
{
    MPI_Op op;
    MPI_Comm copy;
    MPI_Request request;
    MPI_Status status;
    int pair[2] = {1, rank}, key, flag, count, *value;

    MPI_Op_create(add_pairs, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2INT, op, WORLD);
    CHECK(pair[0] == 3 && pair[1] == 3);
    MPI_Op_free(&op);
    CHECK(op == MPI_OP_NULL);

    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, pair);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_get_attr(copy, key, &value, &flag);
    CHECK(flag && value == pair && MPI_Comm_f2c(MPI_Comm_c2f(copy)) == copy);
    MPI_Comm_free(&copy);
    MPI_Comm_free_keyval(&key);
    CHECK(key == MPI_KEYVAL_INVALID && copy == MPI_COMM_NULL);

    MPI_Grequest_start(query, release, cancel, NULL, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == 8 && count == 3);
}

static void datatypes(void)
{
    /* 19 is the standard ABI's MPI_DISTRIBUTE_DFLT_DARG. */
    const int sizes[] = {60, 4}, distributions[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK}, dargs[] = {19, MPI_DISTRIBUTE_DFLT_DARG};
    const int want[] = {2, 0, 2, 60, 4, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK, 19, MPI_DISTRIBUTE_DFLT_DARG, 2, 1, MPI_ORDER_FORTRAN};
    int integers[12], n, combiner, length;
    MPI_Datatype type, old[2] = {MPI_CHAR, MPI_CHAR};
    char name[200];

    MPI_Type_create_darray(2, 0, 2, sizes, distributions, dargs, (int[]){2, 1}, MPI_ORDER_FORTRAN, MPI_INT, &type);
    MPI_Type_size(type, &n);
    CHECK(n == 38 * 4 * sizeof(int));
    MPI_Type_get_envelope(type, &n, &n, &n, &combiner);
    MPI_Type_get_contents(type, 12, 0, 2, integers, NULL, old);
    CHECK(combiner == MPI_COMBINER_DARRAY && !memcmp(integers, want, sizeof want) && old[0] == MPI_INT && old[1] == MPI_CHAR);

    memset(name, 'x', sizeof name);
    name[sizeof name - 1] = 0;
    MPI_Type_set_name(type, name);
    MPI_Type_get_name(type, name, &length);
    CHECK(length == MPI_MAX_OBJECT_NAME - 1 && !name[length] && name[length + 1] == 'x');
    MPI_Type_free(&type);

#ifdef MPICH
    MPI_Aint lb, extent;
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-4, 0, 13}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type);
    MPI_Type_get_extent(type, &lb, &extent);
    CHECK(lb == -4 && extent == 17);
#endif
}

/* A call must not look at the arguments that it ignores. */
static void ignored_arguments(void)
{
    const MPI_Datatype wild = (MPI_Datatype)0x10, ints[] = {MPI_INT, MPI_INT, MPI_INT};
    int all[3] = {rank, rank, rank};

    MPI_Gather(rank ? &rank : MPI_IN_PLACE, 1, rank ? MPI_INT : wild, all, 1, rank ? wild : MPI_INT, 0, WORLD);
    CHECK(rank || (all[1] == 1 && all[2] == 2));
    all[0] = all[1] = all[2] = rank;
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, (void *)8, all, (int[]){1, 1, 1}, (int[]){0, 4, 8}, ints, WORLD);
    CHECK(all[0] == 0 && all[1] == 1 && all[2] == 2);
}

static void topologies(void)
{
    MPI_Comm comm;
    int from, to, kind, weighted, n;

    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &comm);
    MPI_Cart_shift(comm, 0, 1, &from, &to);
    CHECK(from == (rank ? rank - 1 : MPI_PROC_NULL) && to == (rank < 2 ? rank + 1 : MPI_PROC_NULL));
    MPI_Dist_graph_create_adjacent(WORLD, 1, &from, MPI_UNWEIGHTED, 1, &to, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
    MPI_Topo_test(comm, &kind);
    MPI_Dist_graph_neighbors_count(comm, &n, &n, &weighted);
    MPI_Dist_graph_neighbors(comm, 1, &n, MPI_UNWEIGHTED, 1, &to, MPI_UNWEIGHTED);
    CHECK(kind == MPI_DIST_GRAPH && !weighted && n == from);

#ifdef OPEN_MPI
    MPI_Comm_split_type(WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_size(comm, &n);
    CHECK(n == size);
#elif MPI_VERSION >= 5
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "nbhd_common_dirname", rank ? "/" : ".");
    MPI_Comm_split_type(WORLD, MPIX_COMM_TYPE_NEIGHBORHOOD, 0, info, &comm);
    MPI_Comm_size(comm, &n);
    CHECK(n == (rank ? 2 : 1));
#endif
}

static void windows_and_files(const char *directory)
{
    MPI_Win win;
    MPI_File file;
    MPI_Offset position;
    int *base, *flavor, *model, *host, flag, mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, got;
    char path[4096];

    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &flag);
    MPI_Win_get_attr(win, MPI_WIN_MODEL, &model, &flag);
    MPI_Comm_get_attr(WORLD, MPI_HOST, &host, &flag);
    CHECK(*flavor == MPI_WIN_FLAVOR_ALLOCATE && *model == MPI_WIN_UNIFIED && *host == MPI_PROC_NULL);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    CHECK(*base == (rank + 2) % size);
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);

    snprintf(path, sizeof path, "%s/file", directory);
    FAILS(MPI_ERR_NO_SUCH_FILE, MPI_File_open(WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    CHECK(!MPI_File_open(WORLD, path, mode, MPI_INFO_NULL, &file));
    MPI_File_get_amode(file, &got);
    MPI_File_seek(file, 5, MPI_SEEK_SET);
    MPI_File_seek(file, 2, MPI_SEEK_CUR);
    MPI_File_get_position(file, &position);
    CHECK(got == mode && position == 7 && MPI_File_f2c(MPI_File_c2f(file)) == file);
    MPI_File_close(&file);
    CHECK(file == MPI_FILE_NULL);
}

static void buffered_sends(void)
{
    static char room[sizeof(int) + MPI_BSEND_OVERHEAD];
    void *detached;
    int n;

    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(&rank, 1, MPI_INT, rank, 0, WORLD);
    MPI_Recv(&n, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &n);
    CHECK(detached == room && n == sizeof room);
}

static void extensions(void)
{
#ifdef MPICH
    int flag = 1 + 2 * rank;
    MPIX_Comm_agree(WORLD, &flag);
    CHECK(flag == 1);
    FAILS(MPI_ERR_UNSUPPORTED_OPERATION, MPIX_Grequest_class_allocate(0, NULL, &(MPI_Request){0}));
#else
    char a[OMPI_AFFINITY_STRING_MAX], b[sizeof a], c[sizeof a];
    FAILS(MPI_ERR_UNSUPPORTED_OPERATION, OMPI_Affinity_str(OMPI_AFFINITY_RSRC_STRING_FMT, a, b, c));
#endif
    CHECK(!MPIX_Query_cuda_support());
}

int main(int argc, char **argv)
{
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    start(MPI_THREAD_SERIALIZED);
    MPI_Get_library_version(library, &length);
    CHECK(size == 3 && !strncmp(library, "Covey ", 6));
    statuses();
    errors();
    callbacks();
    datatypes();
    ignored_arguments();
    topologies();
    windows_and_files(argv[1]);
    buffered_sends();
    extensions();
    return MPI_Finalize();
}
