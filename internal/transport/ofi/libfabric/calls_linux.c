#define _GNU_SOURCE
#include "calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

/* The interface of 1.15, the oldest release that has all of today's providers. */
enum { API_VERSION = 1 << 16 | 15 };

static struct {
    uint32_t (*version)(void);
    const char *(*strerror)(int);
    int (*getinfo)(uint32_t, const char *, const char *, uint64_t, const struct ofi_info *, struct ofi_info **);
    void (*freeinfo)(struct ofi_info *);
    struct ofi_info *(*dupinfo)(const struct ofi_info *);
    int (*fabric)(struct ofi_fabric_attr *, struct ofi_fabric **, void *);
} fi;

/* What a call that may start a provider must leave as it was. Some providers install signal handlers,
 * which Go cannot bear. Their threads inherit the caller's name and mask. */
struct caller {
    struct sigaction handlers[32];
    sigset_t mask;
    char name[16];
};

static char thread_name[16];

static struct caller enter(void) {
    struct caller c;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &c.mask);
    for (int number = 1; number < 32; number++)
        sigaction(number, NULL, &c.handlers[number]);
    prctl(PR_GET_NAME, c.name);
    prctl(PR_SET_NAME, thread_name);
    return c;
}

static void leave(struct caller *c) {
    struct sigaction now;
    prctl(PR_SET_NAME, c->name);
    for (int number = 1; number < 32; number++)
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != c->handlers[number].sa_handler)
            sigaction(number, &c->handlers[number], NULL);
    pthread_sigmask(SIG_SETMASK, &c->mask, NULL);
}

#define GUARD __attribute__((cleanup(leave))) struct caller caller = enter()

const char *covey_ofi_load(const char *file, const char *threads) {
    strncpy(thread_name, threads, sizeof thread_name - 1);
    GUARD;
    void *library = dlopen(file, RTLD_NOW | RTLD_NODELETE);
#define FIND(name) (*(void **)&fi.name = dlsym(library, "fi_" #name))
    return library && FIND(version) && FIND(strerror) && FIND(getinfo) && FIND(freeinfo) && FIND(dupinfo) && FIND(fabric) ? NULL : dlerror();
}

uint32_t covey_ofi_version(void) { return fi.version(); }

const char *covey_ofi_strerror(int code) { return fi.strerror(code); }

int covey_ofi_query(const char *provider, bool atomics, struct ofi_info **found) {
    GUARD;
    struct ofi_info *hints = fi.dupinfo(NULL);
    if (!hints)
        return -ENOMEM;
    hints->caps = OFI_MSG | OFI_RMA | (atomics ? OFI_ATOMIC : 0);
    hints->mode = OFI_CONTEXT | OFI_CONTEXT2;
    hints->tx_attr->op_flags = OFI_COMPLETION;
    hints->ep_attr->type = OFI_EP_RDM;
    hints->domain_attr->threading = OFI_THREAD_DOMAIN;
    hints->domain_attr->control_progress = hints->domain_attr->data_progress = OFI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = OFI_RM_ENABLED;
    hints->domain_attr->mr_mode = OFI_MR_LOCAL | OFI_MR_VIRT_ADDR | OFI_MR_ALLOCATED | OFI_MR_PROV_KEY | OFI_MR_ENDPOINT;
    hints->fabric_attr->prov_name = *provider ? strdup(provider) : NULL;
    int result = fi.getinfo(API_VERSION, NULL, NULL, 0, hints, found);
    fi.freeinfo(hints);
    return result == -ENODATA ? (*found = NULL, 0) : result;
}

void covey_ofi_free_query(struct ofi_info *found) { fi.freeinfo(found); }

static int close_fid(void *object) {
    struct ofi_fid *fid = object;
    return fid->ops->close(fid);
}

/* Prefers a queue with a descriptor to sleep on. */
static int open_queue(struct covey_ofi_endpoint *e, size_t size) {
    struct ofi_cq_attr attr = {.size = size, .format = OFI_CQ_FORMAT_MSG, .wait_obj = OFI_WAIT_FD};
    int result = e->domain->ops->cq_open(e->domain, &attr, &e->cq, NULL);
    if (result || e->cq->fid.ops->control(&e->cq->fid, OFI_GETWAIT, &e->wait_fd)) {
        if (!result)
            close_fid(e->cq);
        e->wait_fd = -1, attr.wait_obj = OFI_WAIT_NONE;
        result = e->domain->ops->cq_open(e->domain, &attr, &e->cq, NULL);
    }
    return result;
}

#define TRY(name, call)                                                                                                                    \
    if ((result = (call)) != 0)                                                                                                            \
    return e->failed_call = name, result

int covey_ofi_open(struct covey_ofi_endpoint *e, struct ofi_info *info, size_t peers, size_t operations) {
    struct ofi_av_attr av_attr = {.type = info->domain_attr->av_type ? info->domain_attr->av_type : OFI_AV_TABLE, .count = peers};
    int result;
    GUARD;
    e->mr_mode = info->domain_attr->mr_mode;
    TRY("calloc", (e->contexts = calloc(operations, sizeof *e->contexts)) ? 0 : -ENOMEM);
    TRY("fi_fabric", fi.fabric(info->fabric_attr, &e->fabric, NULL));
    TRY("fi_domain", e->fabric->ops->domain(e->fabric, info, &e->domain, NULL));
    TRY("fi_av_open", e->domain->ops->av_open(e->domain, &av_attr, &e->av, NULL));
    TRY("fi_cq_open", open_queue(e, operations));
    TRY("fi_endpoint", e->domain->ops->endpoint(e->domain, info, &e->ep, NULL));
    struct ofi_fid *ep = &e->ep->fid;
    TRY("fi_ep_bind", ep->ops->bind(ep, &e->av->fid, 0));
    TRY("fi_ep_bind", ep->ops->bind(ep, &e->cq->fid, OFI_SEND | OFI_RECV));
    TRY("fi_enable", ep->ops->control(ep, OFI_ENABLE, NULL));
    return 0;
}

int covey_ofi_close_endpoint(struct covey_ofi_endpoint *e) { return close_fid(e->ep); }

int covey_ofi_close_domain(struct covey_ofi_endpoint *e) {
    int first = 0;
    void *objects[] = {e->cq, e->av, e->domain, e->fabric};
    for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) {
        int result = close_fid(objects[i]);
        first = first ? first : result;
    }
    free(e->contexts);
    return first;
}

int covey_ofi_name(struct covey_ofi_endpoint *e, void *name, size_t *length) { return e->ep->cm->getname(&e->ep->fid, name, length); }

int covey_ofi_insert(struct covey_ofi_endpoint *e, const void *name, uint64_t *address) {
    int inserted = e->av->ops->insert(e->av, name, 1, address, 0, NULL);
    return inserted == 1 ? 0 : inserted < 0 ? inserted : -EADDRNOTAVAIL;
}

int covey_ofi_register(struct covey_ofi_endpoint *e, uintptr_t buffer, size_t length, uint64_t access, struct covey_ofi_region *region) {
    struct ofi_mr *mr;
    int result = e->domain->mr->reg(&e->domain->fid, (void *)buffer, length, access, 0, region->key, 0, &mr, NULL);
    if (result)
        return result;
    if (e->mr_mode & OFI_MR_ENDPOINT &&
        ((result = mr->fid.ops->bind(&mr->fid, &e->ep->fid, 0)) || (result = mr->fid.ops->control(&mr->fid, OFI_ENABLE, NULL)))) {
        close_fid(mr);
        return result;
    }
    *region = (struct covey_ofi_region){(uintptr_t)mr, (uintptr_t)mr->mem_desc, mr->key};
    return 0;
}

void covey_ofi_deregister(uintptr_t handle) { close_fid((void *)handle); }

int covey_ofi_inject(uintptr_t endpoint, uintptr_t buffer, size_t length, uint64_t peer) {
    struct covey_ofi_endpoint *e = (void *)endpoint;
    return e->ep->msg->inject(e->ep, (void *)buffer, length, peer);
}

int covey_ofi_post(uintptr_t endpoint, int opcode, size_t id, uintptr_t buffer, size_t length, uintptr_t descriptor,
                   uint64_t peer, uint64_t target, uint64_t key) {
    struct covey_ofi_endpoint *e = (void *)endpoint;
    struct ofi_ep *ep = e->ep;
    void *context = &e->contexts[id], *data = (void *)buffer, *desc = (void *)descriptor;
    uint64_t *words = data;
    switch (opcode) {
    case COVEY_OFI_SEND:
        return ep->msg->send(ep, data, length, desc, peer, context);
    case COVEY_OFI_RECEIVE:
        return ep->msg->recv(ep, data, length, desc, OFI_ADDR_UNSPEC, context);
    case COVEY_OFI_READ:
        return ep->rma->read(ep, data, length, desc, peer, target, key, context);
    case COVEY_OFI_WRITE: {
        struct ofi_msg_rma message = {&(struct iovec){data, length}, &desc, 1, peer, &(struct ofi_rma_iov){target, length, key}, 1, context, 0};
        return ep->rma->writemsg(ep, &message, OFI_COMPLETION | OFI_DELIVERY_COMPLETE);
    }
    case COVEY_OFI_FETCH_ADD:
        return ep->atomic->readwrite(ep, words, 1, desc, words + 2, desc, peer, target, key, OFI_UINT64, OFI_SUM, context);
    default:
        return ep->atomic->compwrite(ep, words, 1, desc, words + 1, desc, words + 2, desc, peer, target, key, OFI_UINT64, OFI_CSWAP, context);
    }
}

static ptrdiff_t id_of(struct covey_ofi_endpoint *e, struct ofi_context2 *context) { return context ? context - e->contexts : -1; }

int covey_ofi_complete(uintptr_t endpoint) {
    struct covey_ofi_endpoint *e = (void *)endpoint;
    struct ofi_cq_msg_entry entries[COVEY_OFI_COMPLETIONS];
    int n = e->cq->ops->read(e->cq, entries, COVEY_OFI_COMPLETIONS);
    for (int i = 0; i < n; i++)
        e->completions[i] = (struct covey_ofi_completion){id_of(e, entries[i].op_context), entries[i].len, 0};
    if (n == -OFI_EAVAIL) {
        struct ofi_cq_err_entry failure = {0};
        n = e->cq->ops->readerr(e->cq, &failure, 0);
        e->completions[0] = (struct covey_ofi_completion){id_of(e, failure.op_context), 0, failure.err ? abs(failure.err) : EIO};
    }
    return n == -EAGAIN ? 0 : n;
}

int covey_ofi_try_wait(struct covey_ofi_endpoint *e) { return e->fabric->ops->trywait(e->fabric, &(struct ofi_fid *){&e->cq->fid}, 1); }
