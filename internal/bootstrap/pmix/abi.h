/* The part of PMIx's ABI that Covey uses, under the standard's names.
 * abi_test.go compares each line with the real headers. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PMIX_MAX_NSLEN 255
#define PMIX_MAX_KEYLEN 511
#define PMIX_RANK_WILDCARD (UINT32_MAX - 1)
#define PMIX_GLOBAL 3

/* Statuses */
#define PMIX_SUCCESS 0
#define PMIX_ERR_TYPE_MISMATCH (-18)
#define PMIX_ERR_TIMEOUT (-24)
#define PMIX_ERR_NOT_FOUND (-46)
#define PMIX_ERR_NOT_SUPPORTED (-47)

/* Types of values */
#define PMIX_BOOL 1
#define PMIX_STRING 3
#define PMIX_INT 6
#define PMIX_UINT32 14
#define PMIX_BYTE_OBJECT 27

/* Directives */
#define PMIX_OPTIONAL "pmix.optional"
#define PMIX_COLLECT_DATA "pmix.collect"
#define PMIX_IMMEDIATE "pmix.immediate"

/* Keys of what a launcher tells */
#define PMIX_JOB_SIZE "pmix.job.size"
#define PMIX_UNIV_SIZE "pmix.univ.size"
#define PMIX_APPNUM "pmix.appnum"
#define PMIX_ANL_MAP "pmix.anlmap"
#define PMIX_NUM_NODES "pmix.num.nodes"
#define PMIX_HOSTNAME "pmix.hname"
#define PMIX_LOCAL_SIZE "pmix.local.size"
#define PMIX_LOCAL_PEERS "pmix.lpeers"
#define PMIX_CPUSET "pmix.cpuset"

typedef struct {
    char nspace[PMIX_MAX_NSLEN + 1];
    uint32_t rank;
} pmix_proc_t;

typedef struct {
    char *bytes;
    size_t size;
} pmix_byte_object_t;

typedef struct {
    uint16_t type;
    union {
        bool flag;
        char *string;
        int integer;
        uint32_t uint32;
        pmix_byte_object_t bo;
        void *largest[3];
    } data;
} pmix_value_t;

typedef struct {
    char key[PMIX_MAX_KEYLEN + 1];
    uint32_t flags;
    pmix_value_t value;
} pmix_info_t;

typedef struct {
    pmix_proc_t proc;
    char key[PMIX_MAX_KEYLEN + 1];
    pmix_value_t value;
} pmix_pdata_t;

/* These give the types of what dlsym finds. Nothing links to them. */
int PMIx_Init(pmix_proc_t *self, pmix_info_t *directives, size_t count);
int PMIx_Finalize(const pmix_info_t *directives, size_t count);
int PMIx_Abort(int status, const char *message, pmix_proc_t *procs, size_t count);
int PMIx_Put(uint8_t scope, const char *key, pmix_value_t *value);
int PMIx_Commit(void);
int PMIx_Fence(const pmix_proc_t *procs, size_t proc_count, const pmix_info_t *directives, size_t count);
int PMIx_Get(const pmix_proc_t *proc, const char *key, const pmix_info_t *directives, size_t count, pmix_value_t **value);
int PMIx_Publish(const pmix_info_t *entries, size_t count);
int PMIx_Lookup(pmix_pdata_t *entries, size_t entry_count, const pmix_info_t *directives, size_t count);
int PMIx_Unpublish(char **keys, const pmix_info_t *directives, size_t count);
const char *PMIx_Error_string(int status);
