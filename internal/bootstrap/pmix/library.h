#include "abi.h"

/* A value that libpmix gave. The caller frees its bytes. */
struct covey_pmix_value {
    int64_t number;
    char *bytes;
    size_t size;
};

/* Reports whether it has loaded the library, or else writes why not. */
bool covey_pmix_load(const char *path, char *why, size_t room);
const char *covey_pmix_explain(int status);

/* These return a status of PMIx's. */
int covey_pmix_init(const char *thread_name, pmix_proc_t *proc);
int covey_pmix_put(const char *key, void *bytes, size_t size);
int covey_pmix_commit(void);
int covey_pmix_fence(bool collect);
int covey_pmix_get(uint32_t rank, const char *key, const char *directive, struct covey_pmix_value *found);
int covey_pmix_publish(const char *key, void *bytes, size_t size);
int covey_pmix_lookup(const char *key, struct covey_pmix_value *found);
int covey_pmix_unpublish(char *key);
int covey_pmix_abort(int status);
int covey_pmix_finalize(void);
