/* The part of libfabric's binary interface that Covey uses, so that building needs no headers.
 * The library only ever appends to these structures. abi_test.go compares them with the real ones. */
#ifndef COVEY_LIBFABRIC_ABI_H
#define COVEY_LIBFABRIC_ABI_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#define OFI_MSG (1ULL << 1)
#define OFI_RMA (1ULL << 2)
#define OFI_ATOMIC (1ULL << 4)
#define OFI_READ (1ULL << 8)
#define OFI_WRITE (1ULL << 9)
#define OFI_RECV (1ULL << 10)
#define OFI_SEND (1ULL << 11)
#define OFI_REMOTE_READ (1ULL << 12)
#define OFI_REMOTE_WRITE (1ULL << 13)
#define OFI_COMPLETION (1ULL << 24)
#define OFI_DELIVERY_COMPLETE (1ULL << 28)
#define OFI_CONTEXT2 (1ULL << 52)
#define OFI_CONTEXT (1ULL << 59)
#define OFI_ADDR_UNSPEC UINT64_MAX

#define OFI_MR_LOCAL (1 << 2)
#define OFI_MR_VIRT_ADDR (1 << 4)
#define OFI_MR_ALLOCATED (1 << 5)
#define OFI_MR_PROV_KEY (1 << 6)
#define OFI_MR_ENDPOINT (1 << 9)

#define OFI_SOCKADDR 1
#define OFI_SOCKADDR_IN 2
#define OFI_SOCKADDR_IN6 3
#define OFI_EP_RDM 3
#define OFI_THREAD_DOMAIN 3
#define OFI_PROGRESS_MANUAL 2
#define OFI_RM_ENABLED 2
#define OFI_AV_TABLE 2
#define OFI_CQ_FORMAT_MSG 2
#define OFI_WAIT_NONE 0
#define OFI_WAIT_FD 3
#define OFI_GETWAIT 5
#define OFI_ENABLE 6
#define OFI_BUS_PCI 1
#define OFI_LINK_DOWN 1
#define OFI_UINT64 7
#define OFI_SUM 2
#define OFI_CSWAP 12
#define OFI_EAVAIL 259

struct ofi_tx_attr {
    uint64_t caps, mode, op_flags, msg_order, comp_order;
    size_t inject_size, size;
};

struct ofi_rx_attr {
    uint64_t caps, mode, op_flags, msg_order, comp_order;
    size_t total_buffered_recv, size;
};

struct ofi_ep_attr {
    int type;
    uint32_t protocol, protocol_version;
    size_t max_msg_size;
};

struct ofi_domain_attr {
    void *domain;
    char *name;
    int threading, control_progress, data_progress, resource_mgmt, av_type, mr_mode;
    size_t mr_key_size;
};

struct ofi_fabric_attr {
    void *fabric;
    char *name, *prov_name;
};

struct ofi_bus_attr {
    int bus_type;
    uint16_t domain_id;
    uint8_t bus_id, device_id, function_id;
};

struct ofi_link_attr {
    char *address;
    size_t mtu, speed;
    int state;
};

struct ofi_fid {
    size_t fclass;
    void *context;
    struct ofi_ops *ops;
};

struct ofi_nic {
    struct ofi_fid fid;
    void *device_attr;
    struct ofi_bus_attr *bus_attr;
    struct ofi_link_attr *link_attr;
};

struct ofi_info {
    struct ofi_info *next;
    uint64_t caps, mode;
    uint32_t addr_format;
    size_t src_addrlen, dest_addrlen;
    void *src_addr, *dest_addr, *handle;
    struct ofi_tx_attr *tx_attr;
    struct ofi_rx_attr *rx_attr;
    struct ofi_ep_attr *ep_attr;
    struct ofi_domain_attr *domain_attr;
    struct ofi_fabric_attr *fabric_attr;
    struct ofi_nic *nic;
};

struct ofi_av_attr {
    int type, rx_ctx_bits;
    size_t count, ep_per_node;
    const char *name;
    void *map_addr;
    uint64_t flags;
};

struct ofi_cq_attr {
    size_t size;
    uint64_t flags;
    int format, wait_obj, signaling_vector, wait_cond;
    void *wait_set;
};

struct ofi_cq_msg_entry {
    void *op_context;
    uint64_t flags;
    size_t len;
};

struct ofi_cq_err_entry {
    void *op_context;
    uint64_t flags;
    size_t len;
    void *buf;
    uint64_t data, tag;
    size_t olen;
    int err, prov_errno;
    void *err_data;
    size_t err_data_size;
    uint64_t unused[4]; /* for later releases */
};

struct ofi_context2 {
    void *internal[8];
};

struct ofi_rma_iov {
    uint64_t addr;
    size_t len;
    uint64_t key;
};

struct ofi_msg_rma {
    const struct iovec *msg_iov;
    void **desc;
    size_t iov_count;
    uint64_t addr;
    const struct ofi_rma_iov *rma_iov;
    size_t rma_iov_count;
    void *context;
    uint64_t data;
};

struct ofi_fabric {
    struct ofi_fid fid;
    struct ofi_ops_fabric *ops;
};

struct ofi_domain {
    struct ofi_fid fid;
    struct ofi_ops_domain *ops;
    struct ofi_ops_mr *mr;
};

struct ofi_av {
    struct ofi_fid fid;
    struct ofi_ops_av *ops;
};

struct ofi_cq {
    struct ofi_fid fid;
    struct ofi_ops_cq *ops;
};

struct ofi_mr {
    struct ofi_fid fid;
    void *mem_desc;
    uint64_t key;
};

struct ofi_ep {
    struct ofi_fid fid;
    void *ops;
    struct ofi_ops_cm *cm;
    struct ofi_ops_msg *msg;
    struct ofi_ops_rma *rma;
    void *tagged;
    struct ofi_ops_atomic *atomic;
};

struct ofi_ops {
    size_t size;
    int (*close)(struct ofi_fid *);
    int (*bind)(struct ofi_fid *, struct ofi_fid *, uint64_t flags);
    int (*control)(struct ofi_fid *, int command, void *);
};

struct ofi_ops_fabric {
    size_t size;
    int (*domain)(struct ofi_fabric *, struct ofi_info *, struct ofi_domain **, void *);
    void *passive_ep, *eq_open, *wait_open;
    int (*trywait)(struct ofi_fabric *, struct ofi_fid **, int count);
};

struct ofi_ops_domain {
    size_t size;
    int (*av_open)(struct ofi_domain *, struct ofi_av_attr *, struct ofi_av **, void *);
    int (*cq_open)(struct ofi_domain *, struct ofi_cq_attr *, struct ofi_cq **, void *);
    int (*endpoint)(struct ofi_domain *, struct ofi_info *, struct ofi_ep **, void *);
};

struct ofi_ops_mr {
    size_t size;
    int (*reg)(struct ofi_fid *, const void *, size_t, uint64_t access, uint64_t offset, uint64_t key, uint64_t flags, struct ofi_mr **, void *);
};

struct ofi_ops_av {
    size_t size;
    int (*insert)(struct ofi_av *, const void *names, size_t count, uint64_t *addresses, uint64_t flags, void *);
};

struct ofi_ops_cq {
    size_t size;
    ssize_t (*read)(struct ofi_cq *, void *entries, size_t count);
    void *readfrom;
    ssize_t (*readerr)(struct ofi_cq *, struct ofi_cq_err_entry *, uint64_t flags);
};

struct ofi_ops_cm {
    size_t size;
    void *setname;
    int (*getname)(struct ofi_fid *, void *name, size_t *length);
};

struct ofi_ops_msg {
    size_t size;
    ssize_t (*recv)(struct ofi_ep *, void *, size_t, void *desc, uint64_t from, void *);
    void *recvv, *recvmsg;
    ssize_t (*send)(struct ofi_ep *, const void *, size_t, void *desc, uint64_t to, void *);
    void *sendv, *sendmsg;
    ssize_t (*inject)(struct ofi_ep *, const void *, size_t, uint64_t to);
};

struct ofi_ops_rma {
    size_t size;
    ssize_t (*read)(struct ofi_ep *, void *, size_t, void *desc, uint64_t from, uint64_t target, uint64_t key, void *);
    void *readv, *readmsg, *write, *writev;
    ssize_t (*writemsg)(struct ofi_ep *, const struct ofi_msg_rma *, uint64_t flags);
};

struct ofi_ops_atomic {
    size_t size;
    void *write, *writev, *writemsg, *inject;
    ssize_t (*readwrite)(struct ofi_ep *, const void *operand, size_t count, void *desc, void *result, void *result_desc,
                         uint64_t to, uint64_t target, uint64_t key, int datatype, int op, void *);
    void *readwritev, *readwritemsg;
    ssize_t (*compwrite)(struct ofi_ep *, const void *operand, size_t count, void *desc, const void *compare, void *compare_desc,
                         void *result, void *result_desc, uint64_t to, uint64_t target, uint64_t key, int datatype, int op, void *);
};

#endif
