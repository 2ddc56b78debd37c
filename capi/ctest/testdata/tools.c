/* Control and performance variables. */
#include "check.h"

static MPI_T_pvar_session session;

static MPI_T_pvar_handle meter(const char *name, int class)
{
    MPI_T_pvar_handle handle;
    int index, count;
    CHECK(!MPI_T_pvar_get_index(name, class, &index));
    CHECK(!MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    return handle;
}

static unsigned long long reading(MPI_T_pvar_handle handle)
{
    unsigned long long value;
    CHECK(!MPI_T_pvar_read(session, handle, &value));
    return value;
}

int main(void)
{
    MPI_T_cvar_handle setting;
    MPI_Count budget = 1 << 22;
    int index, count;
    FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_cvar_get_num(&count));
    MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
    FAILS(MPI_T_ERR_INVALID_NAME, MPI_T_cvar_get_index("none", &index));
    MPI_T_cvar_get_index("COVEY_EAGER_BUDGET", &index);
    MPI_T_cvar_handle_alloc(index, NULL, &setting, &count);
    CHECK(!MPI_T_cvar_write(setting, &budget));
    FAILS(MPI_T_ERR_INVALID, MPI_T_cvar_write(setting, &(MPI_Count){-1}));

    start(MPI_THREAD_SINGLE);
    budget++;
    FAILS(MPI_T_ERR_CVAR_SET_NEVER, MPI_T_cvar_write(setting, &budget));
    MPI_T_cvar_read(setting, &budget);
    MPI_T_cvar_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &count);
    CHECK(budget == 1 << 22 && count == MPI_T_SCOPE_READONLY);

    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle waiting = meter("unexpected_recvq_length", MPI_T_PVAR_CLASS_LEVEL),
                      sent = meter("messages_sent", MPI_T_PVAR_CLASS_COUNTER),
                      bytes = meter("bytes_received", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_Send(&index, 1, MPI_INT, 0, 0, WORLD);
    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
    MPI_Send(&index, 1, MPI_INT, 0, 1, WORLD);
    MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE);
    CHECK(reading(waiting) == 2 && reading(sent) == 1 && reading(bytes) == 0);
    MPI_Recv(&index, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_T_pvar_stop(session, bytes);
    MPI_Recv(&index, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_T_pvar_reset(session, sent);
    CHECK(reading(waiting) == 0 && reading(sent) == 0 && reading(bytes) == sizeof(int));
    FAILS(MPI_T_ERR_PVAR_NO_STARTSTOP, MPI_T_pvar_stop(session, waiting));
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return MPI_Finalize();
}
