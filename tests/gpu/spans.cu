// spans NANOSECONDS: the median span of the `spin` starter by the device's own clock, in nanoseconds. It is
// launched in the plain way, from a cold cache, with no judge and no graph.
#include "kernel.cu"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cupti.h>
#include <vector>

static std::vector<uint64_t> spans;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = (uint8_t *)malloc(*size = 1 << 20);
    *most_records = 0;
}

// Every version of a kernel's record has its times in the same place.
static void take_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
    for (CUpti_Activity *record = nullptr; !cuptiActivityGetNextRecord(buffer, used, &record);)
        spans.push_back(((CUpti_ActivityKernel4 *)record)->end - ((CUpti_ActivityKernel4 *)record)->start);
    free(buffer);
}

int main(int, char **argv) {
    const size_t flush_bytes = 128 << 20, calls = 101;
    struct problem p = {};
    void *flush;
    p.nanoseconds = atoll(argv[1]);
    cudaMalloc(&flush, flush_bytes);
    cudaMalloc((void **)&p.x, 128);
    cudaMalloc(&p.y, 128);
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    for (size_t call = 0; call < calls; call++) {
        cudaMemset(flush, 0, flush_bytes);
        solve(&p);
        cudaDeviceSynchronize();
    }
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (spans.size() != calls)
        return 1;
    std::sort(spans.begin(), spans.end());
    printf("%llu\n", (unsigned long long)spans[calls / 2]);
}
