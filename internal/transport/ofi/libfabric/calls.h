/* libfabric is called through pointers, which Go cannot do. Results below zero are its error codes. */
#include <stdbool.h>

#include "abi.h"

/* Returns NULL, or why the file is not libfabric. Its threads get the name threads. */
const char *covey_ofi_load(const char *file, const char *threads);
uint32_t covey_ofi_version(void);
const char *covey_ofi_strerror(int code);

int covey_ofi_query(const char *provider, bool atomics, struct ofi_info **found);
void covey_ofi_free_query(struct ofi_info *found);

enum { COVEY_OFI_COMPLETIONS = 16 };

struct covey_ofi_endpoint {
    struct ofi_fabric *fabric;
    struct ofi_domain *domain;
    struct ofi_av *av;
    struct ofi_cq *cq;
    struct ofi_ep *ep;
    int mr_mode, wait_fd;
    const char *failed_call;
    struct ofi_context2 *contexts; /* one for each operation's id */
    struct covey_ofi_completion {
        ptrdiff_t id; /* or -1 */
        size_t length;
        int error;
    } completions[COVEY_OFI_COMPLETIONS];
};

/* A failure ends the job and frees nothing, since ofi_rxm crashes on closing what it could not enable. */
int covey_ofi_open(struct covey_ofi_endpoint *e, struct ofi_info *info, size_t peers, size_t operations);
int covey_ofi_close_endpoint(struct covey_ofi_endpoint *e);
int covey_ofi_close_domain(struct covey_ofi_endpoint *e);

int covey_ofi_name(struct covey_ofi_endpoint *e, void *name, size_t *length);
int covey_ofi_insert(struct covey_ofi_endpoint *e, const void *name, uint64_t *address);

struct covey_ofi_region {
    uintptr_t handle, descriptor;
    uint64_t key;
};

/* Buffers are integers here, since libfabric keeps them after the call. */
int covey_ofi_register(struct covey_ofi_endpoint *e, uintptr_t buffer, size_t length, uint64_t access, struct covey_ofi_region *region);
void covey_ofi_deregister(uintptr_t handle);

/* In the order of package ofi's opcodes. */
enum { COVEY_OFI_SEND, COVEY_OFI_RECEIVE, COVEY_OFI_READ, COVEY_OFI_WRITE, COVEY_OFI_FETCH_ADD, COVEY_OFI_COMPARE_AND_SWAP };

/* These three take the endpoint as an integer too, which spares each call a check by cgo. */
int covey_ofi_inject(uintptr_t endpoint, uintptr_t buffer, size_t length, uint64_t peer);
int covey_ofi_post(uintptr_t endpoint, int opcode, size_t id, uintptr_t buffer, size_t length, uintptr_t descriptor,
                   uint64_t peer, uint64_t target, uint64_t key);
/* Fills the endpoint's completions, and returns their number. */
int covey_ofi_complete(uintptr_t endpoint);
int covey_ofi_try_wait(struct covey_ofi_endpoint *e);
