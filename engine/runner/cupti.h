// What the runner uses of CUPTI's activity and callback APIs. tests/gpu/driver-abi.cu holds it to the real
// header.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CUPTI_COPY = 1, CUPTI_FILL = 2, CUPTI_KERNEL = 10, CUPTI_FORCED = 1 };
enum { CUPTI_DRIVER_CALLS = 1, CUPTI_RESOURCES = 3, CUPTI_MODULE_LOADED = 6, CUPTI_CALL_STARTS = 0 };

// How a kernel's record has begun since CUDA 11. Those of copies and fills have their times in the same
// place.
typedef struct cupti_record {
    int32_t kind;
    uint8_t cache_config, shared_config;
    uint16_t registers;
    int32_t partitioned_cache[2];
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    int32_t grid[3], block[3], static_shared, dynamic_shared;
    uint32_t local_bytes, local_total, correlation;
    int64_t grid_id;
    const char *name;
    uint64_t unused[5];
    uint32_t shared_limit, graph; // `graph` is 0 unless a graph launched the kernel.
} cupti_record;

struct cupti_call {
    int site;
    const char *name;
    const void *arguments;
    const int *status; // once it has ended
};

struct cupti_module {
    uint32_t id;
    size_t size;
    const char *code;
};

struct cupti_resource {
    void *context, *stream;
    const struct cupti_module *module;
};

typedef void cupti_listener(void *own, int domain, uint32_t id, const void *news);
typedef void cupti_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void cupti_complete(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

#define CUPTI_FUNCTIONS(X)                                                                                   \
    X(cuptiActivityRegisterCallbacks, cupti_request *, cupti_complete *)                                     \
    X(cuptiActivityEnable, int)                                                                              \
    X(cuptiActivityFlushAll, uint32_t)                                                                       \
    X(cuptiActivityGetNextRecord, uint8_t *, size_t, cupti_record **)                                        \
    X(cuptiSubscribe, void **, cupti_listener *, void *)                                                     \
    X(cuptiUnsubscribe, void *)                                                                              \
    X(cuptiEnableDomain, uint32_t, void *, int)                                                              \
    X(cuptiEnableCallback, uint32_t, void *, int, uint32_t)                                                  \
    X(cuptiGetCallbackName, int, uint32_t, const char **)
