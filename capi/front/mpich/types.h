/* The handles and the status of MPICH's ABI. */

typedef int MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Group, MPI_Info, MPI_Message, MPI_Op, MPI_Request, MPI_Session, MPI_Win;
typedef struct file *MPI_File;

typedef struct {
    uint32_t size_low;
    uint32_t size_high_and_cancelled; /* the latter in the lowest bit */
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
} MPI_Status;

static inline uint64_t status_size(const MPI_Status *s) { return s->size_low | (uint64_t)(s->size_high_and_cancelled >> 1) << 32; }
static inline int status_cancelled(const MPI_Status *s) { return s->size_high_and_cancelled & 1; }

static inline void status_set(MPI_Status *s, uint64_t size, int cancelled)
{
    s->size_low = size;
    s->size_high_and_cancelled = size >> 32 << 1 | !!cancelled;
}

int MPIR_Dup_fn(MPI_Comm handle, int keyval, void *state, void *value, void *copy, int *flag);
