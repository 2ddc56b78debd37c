/* What MPICH and Intel MPI export beyond the standard. */
#include "attributes.h"

COPY_FUNCTION(MPIR_Dup_fn, true)

EXTENSION(MPIX_Query_hip_support, void) { return false; }
EXTENSION(MPIX_Query_ze_support, void) { return false; }

EXTENSION(MPIX_GPU_query_support, int kind, int *is_supported)
{
    (void)kind;
    *is_supported = false;
    return MPI_SUCCESS;
}

/* No communicator is one of threads, since none can be made. */
EXTENSION(MPIX_Comm_test_threadcomm, MPI_Comm comm, int *flag)
{
    int code = PMPI_Comm_test_inter(comm, flag); /* to check the arguments */
    if (code == MPI_SUCCESS)
        *flag = false;
    return code;
}

/* The result is the answer. */
EXTENSION(MPIX_Request_is_complete, MPI_Request request)
{
    int flag = false;
    PMPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

UNSUPPORTED(MPIX_Allreduce_enqueue)
UNSUPPORTED(MPIX_Allreduce_enqueue_c)
UNSUPPORTED(MPIX_Async_get_state)
UNSUPPORTED(MPIX_Async_spawn)
UNSUPPORTED(MPIX_Async_start)
UNSUPPORTED(MPIX_Comm_create_errhandler_x)
UNSUPPORTED(MPIX_Comm_get_stream)
UNSUPPORTED(MPIX_File_create_errhandler_x)
UNSUPPORTED(MPIX_Get_notify)
UNSUPPORTED(MPIX_Get_notify_c)
UNSUPPORTED(MPIX_Grequest_class_allocate)
UNSUPPORTED(MPIX_Grequest_class_create)
UNSUPPORTED(MPIX_Grequest_start)
UNSUPPORTED(MPIX_Info_set_hex)
UNSUPPORTED(MPIX_Irecv_enqueue)
UNSUPPORTED(MPIX_Irecv_enqueue_c)
UNSUPPORTED(MPIX_Isend_enqueue)
UNSUPPORTED(MPIX_Isend_enqueue_c)
UNSUPPORTED(MPIX_Op_create_x)
UNSUPPORTED(MPIX_Put_notify)
UNSUPPORTED(MPIX_Put_notify_c)
UNSUPPORTED(MPIX_Recv_enqueue)
UNSUPPORTED(MPIX_Recv_enqueue_c)
UNSUPPORTED(MPIX_Send_enqueue)
UNSUPPORTED(MPIX_Send_enqueue_c)
UNSUPPORTED(MPIX_Session_create_errhandler_x)
UNSUPPORTED(MPIX_Start_progress_thread)
UNSUPPORTED(MPIX_Stop_progress_thread)
UNSUPPORTED(MPIX_Stream_comm_create)
UNSUPPORTED(MPIX_Stream_comm_create_multiplex)
UNSUPPORTED(MPIX_Stream_create)
UNSUPPORTED(MPIX_Stream_free)
UNSUPPORTED(MPIX_Stream_irecv)
UNSUPPORTED(MPIX_Stream_irecv_c)
UNSUPPORTED(MPIX_Stream_isend)
UNSUPPORTED(MPIX_Stream_isend_c)
UNSUPPORTED(MPIX_Stream_progress)
UNSUPPORTED(MPIX_Stream_recv)
UNSUPPORTED(MPIX_Stream_recv_c)
UNSUPPORTED(MPIX_Stream_send)
UNSUPPORTED(MPIX_Stream_send_c)
UNSUPPORTED(MPIX_Threadcomm_finish)
UNSUPPORTED(MPIX_Threadcomm_free)
UNSUPPORTED(MPIX_Threadcomm_init)
UNSUPPORTED(MPIX_Threadcomm_start)
UNSUPPORTED(MPIX_Type_iov)
UNSUPPORTED(MPIX_Type_iov_len)
UNSUPPORTED(MPIX_Wait_enqueue)
UNSUPPORTED(MPIX_Waitall_enqueue)
UNSUPPORTED(MPIX_Win_create_errhandler_x)
UNSUPPORTED(MPIX_Win_create_notify)
UNSUPPORTED(MPIX_Win_free_notify)
UNSUPPORTED(MPIX_Win_get_notify)
UNSUPPORTED(MPIX_Win_get_notify_request)
UNSUPPORTED(MPIX_Win_set_notify)
