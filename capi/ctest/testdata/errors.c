/* Bad arguments, error handlers and error codes. */
#include <setjmp.h>

#include "check.h"

static jmp_buf escape;
static MPI_Comm heard_on;

static void jump(MPI_Comm *comm, int *code, ...)
{
    heard_on = *comm;
    longjmp(escape, *code);
}

static int says(int code, const char *part)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return length == (int)strlen(text) && strstr(text, part);
}

static void bad_arguments(void)
{
    int x = 0;
    MPI_Comm freed, copy;
    FAILS(MPI_ERR_COUNT, MPI_Send(&x, -1, MPI_INT, 0, 0, WORLD));
    CHECK(says(MPI_ERR_COUNT, "MPI_Send: count: -1 is negative"));
    FAILS(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Send(&x, 1, (MPI_Datatype)WORLD, 0, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Type_size(MPI_DATATYPE_NULL, &x));
    CHECK(!MPI_Type_size(MPI_DOUBLE_INT, &x) && x == 12);
    FAILS(MPI_ERR_RANK, MPI_Send(&x, 1, MPI_INT, 1, 0, WORLD));
    FAILS(MPI_ERR_TAG, MPI_Send(&x, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD));
    FAILS(MPI_ERR_COMM, MPI_Send(&x, 1, MPI_INT, 0, 0, (MPI_Comm)&x));
    FAILS(MPI_ERR_ARG, MPI_Isend(&x, 1, MPI_INT, 0, 0, WORLD, NULL));
    FAILS(MPI_ERR_ARG, MPI_Initialized(NULL));
    CHECK(says(MPI_ERR_ARG, "MPI_Initialized: flag: null pointer"));
    FAILS(MPI_ERR_REQUEST, MPI_Wait(&(MPI_Request){(MPI_Request)&x}, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_BASE, MPI_Free_mem(&x));
    FAILS(MPI_ERR_NO_MEM, MPI_Alloc_mem(INTPTR_MAX, MPI_INFO_NULL, &(void *){0}));
    FAILS(MPI_ERR_ARG, MPI_Type_create_indexed_block_c(INT64_MAX, 1, &(MPI_Count){0}, MPI_INT, &(MPI_Datatype){0}));
    MPI_Comm_dup(WORLD, &freed);
    copy = freed;
    MPI_Comm_free(&freed);
    MPI_Comm_dup(WORLD, &freed);
    FAILS(MPI_ERR_COMM, MPI_Comm_rank(copy, &x));
    CHECK(says(MPI_ERR_COMM, "has been freed"));
}

static void handlers(void)
{
    static MPI_Comm comm;
    static int round;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(jump, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    for (round = 0; round < 100000; round++) {
        switch (setjmp(escape)) {
        case 0:
            MPI_Probe(5, 0, comm, MPI_STATUS_IGNORE);
        default:
            CHECK(!"the handler is called for the rank");
        case MPI_ERR_RANK:
            CHECK(heard_on == comm);
        }
    }
}

static int handled_code;

static void listen(MPI_Comm *comm, int *code, ...) { handled_code = *code; }

static void handler_hears_the_request_that_failed(void)
{
    int two[2] = {0}, one, count, index;
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Status status;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(listen, &handler);
    MPI_Comm_set_errhandler(comm, handler);

    MPI_Irecv(&one, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Send(two, 2, MPI_INT, 0, 0, comm);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
    CHECK(handled_code == MPI_ERR_TRUNCATE);
    CHECK(says(MPI_ERR_IN_STATUS, "MPI_Waitall: request 0") && says(handled_code, "MPI_Waitall: request 0"));

    CHECK(MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER) == MPI_SUCCESS && handled_code == MPI_ERR_OTHER);

    MPI_Irecv(&one, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Send(two, 2, MPI_INT, 0, 0, comm);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitsome(1, &request, &count, &index, &status));
    CHECK(handled_code == MPI_ERR_TRUNCATE && status.MPI_ERROR == handled_code);
}

static void own_codes(void)
{
    int class, code, found, *last;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "the kettle is empty");
    MPI_Error_class(code, &found);
    CHECK(found == class && says(code, "kettle"));
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(found && *last >= class);
    CHECK(MPI_Comm_call_errhandler(WORLD, code) == MPI_SUCCESS);
    FAILS(MPI_ERR_ARG, MPI_Remove_error_class(class));
    CHECK(!MPI_Remove_error_string(code) && !MPI_Remove_error_code(code) && !MPI_Remove_error_class(class));
    FAILS(MPI_ERR_ARG, MPI_Error_class(code, &found));
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    bad_arguments();
    handlers();
    handler_hears_the_request_that_failed();
    own_codes();
    return MPI_Finalize();
}
