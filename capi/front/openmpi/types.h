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
