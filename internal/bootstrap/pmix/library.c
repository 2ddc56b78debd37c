//go:build cgo && linux

#include "library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define FUNCTIONS(X) \
    X(Init) X(Finalize) X(Abort) X(Put) X(Commit) X(Fence) X(Get) X(Publish) X(Lookup) X(Unpublish) X(Error_string)

#define DECLARE(name) __typeof__(PMIx_##name) *name;
static struct {
    FUNCTIONS(DECLARE)
} pmix;

static pmix_proc_t self;

bool covey_pmix_load(const char *path, char *why, size_t room)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
#define FIND(name) &&(pmix.name = dlsym(library, "PMIx_" #name))
    if (library FUNCTIONS(FIND))
        return true;
    snprintf(why, room, "%s", dlerror());
    if (library)
        dlclose(library);
    return false;
}

const char *covey_pmix_explain(int status) { return pmix.Error_string(status); }

/* The progress thread inherits this thread's name and mask. It must take none of the program's signals. */
int covey_pmix_init(const char *thread_name, pmix_proc_t *proc)
{
    char name[16];
    sigset_t all, mask;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    prctl(PR_GET_NAME, name);
    prctl(PR_SET_NAME, thread_name);
    int status = pmix.Init(&self, NULL, 0);
    prctl(PR_SET_NAME, name);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    *proc = self;
    return status;
}

static const pmix_value_t yes = {.type = PMIX_BOOL, .data.flag = true};

static pmix_value_t of_bytes(void *bytes, size_t size)
{
    return (pmix_value_t){.type = PMIX_BYTE_OBJECT, .data.bo = {bytes, size}};
}

static pmix_info_t entry(const char *key, pmix_value_t value)
{
    pmix_info_t info = {.value = value};
    strncpy(info.key, key, PMIX_MAX_KEYLEN);
    return info;
}

/* Takes over what a value points to. Before version 4.2, libpmix has no function that frees it. */
static int take(const pmix_value_t *value, struct covey_pmix_value *found)
{
    switch (value->type) {
    case PMIX_INT:
        found->number = value->data.integer;
        break;
    case PMIX_UINT32:
        found->number = value->data.uint32;
        break;
    case PMIX_STRING:
        found->bytes = value->data.string;
        found->size = found->bytes ? strlen(found->bytes) : 0;
        break;
    case PMIX_BYTE_OBJECT:
        found->bytes = value->data.bo.bytes;
        found->size = value->data.bo.size;
        break;
    default:
        return PMIX_ERR_TYPE_MISMATCH;
    }
    return PMIX_SUCCESS;
}

int covey_pmix_put(const char *key, void *bytes, size_t size)
{
    pmix_value_t value = of_bytes(bytes, size);
    return pmix.Put(PMIX_GLOBAL, key, &value);
}

int covey_pmix_commit(void) { return pmix.Commit(); }

int covey_pmix_fence(bool collect)
{
    pmix_info_t info = entry(PMIX_COLLECT_DATA, yes);
    return pmix.Fence(NULL, 0, collect ? &info : NULL, collect);
}

int covey_pmix_get(uint32_t rank, const char *key, const char *directive, struct covey_pmix_value *found)
{
    pmix_info_t info = entry(directive, yes);
    pmix_value_t *value = NULL;
    pmix_proc_t proc = self;

    proc.rank = rank;
    int status = *directive ? pmix.Get(&proc, key, &info, 1, &value) : pmix.Get(&proc, key, NULL, 0, &value);
    if (status != PMIX_SUCCESS)
        return status;
    status = value ? take(value, found) : PMIX_ERR_NOT_FOUND;
    free(value);
    return status;
}

int covey_pmix_publish(const char *key, void *bytes, size_t size)
{
    pmix_info_t info = entry(key, of_bytes(bytes, size));
    return pmix.Publish(&info, 1);
}

int covey_pmix_lookup(const char *key, struct covey_pmix_value *found)
{
    pmix_pdata_t data = {0};

    strncpy(data.key, key, PMIX_MAX_KEYLEN);
    int status = pmix.Lookup(&data, 1, NULL, 0);
    if (status != PMIX_SUCCESS)
        return status;
    return data.value.type ? take(&data.value, found) : PMIX_ERR_NOT_FOUND;
}

int covey_pmix_unpublish(char *key) { return pmix.Unpublish((char *[]){key, NULL}, NULL, 0); }

int covey_pmix_abort(int status) { return pmix.Abort(status, "MPI_Abort", NULL, 0); }

int covey_pmix_finalize(void) { return pmix.Finalize(NULL, 0); }
