/* The handles and the status of Open MPI's ABI. */

typedef struct comm *MPI_Comm;
typedef struct datatype *MPI_Datatype;
typedef struct errhandler *MPI_Errhandler;
typedef struct file *MPI_File;
typedef struct group *MPI_Group;
typedef struct info *MPI_Info;
typedef struct message *MPI_Message;
typedef struct op *MPI_Op;
typedef struct request *MPI_Request;
typedef struct session *MPI_Session;
typedef struct win *MPI_Win;

/* Fortran aligns a status to 4 bytes only. */
typedef struct __attribute__((packed, aligned(4))) {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR, cancelled;
    uint64_t size;
} MPI_Status;

static inline uint64_t status_size(const MPI_Status *s) { return s->size; }
static inline int status_cancelled(const MPI_Status *s) { return s->cancelled; }

static inline void status_set(MPI_Status *s, uint64_t size, int cancelled)
{
    s->size = size;
    s->cancelled = cancelled;
}

/* The predefined callbacks of attributes, whose first argument is a handle of any type. */
typedef int copy_function(MPI_Comm handle, int keyval, void *state, void *value, void *copy, int *flag), delete_function(void);
copy_function OMPI_C_MPI_DUP_FN, OMPI_C_MPI_COMM_DUP_FN, OMPI_C_MPI_TYPE_DUP_FN, OMPI_C_MPI_WIN_DUP_FN;
copy_function OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_COMM_NULL_COPY_FN, OMPI_C_MPI_TYPE_NULL_COPY_FN, OMPI_C_MPI_WIN_NULL_COPY_FN;
delete_function OMPI_C_MPI_NULL_DELETE_FN, OMPI_C_MPI_COMM_NULL_DELETE_FN, OMPI_C_MPI_TYPE_NULL_DELETE_FN, OMPI_C_MPI_WIN_NULL_DELETE_FN;
