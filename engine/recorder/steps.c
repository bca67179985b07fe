#include "engine/recorder/steps.h"

#include "engine/recorder/images.h"
#include "engine/recorder/memory.h"

#include <string.h>

static void read_function_attributes(void *function, struct tape_launch *launch) {
    int extents[3] = {0};
    if (tape_driver.cuFuncGetAttribute(&launch->carveout, CUDA_FUNCTION_CARVEOUT, function))
        launch->carveout = -1;
    for (int axis = 0; axis < 3; axis++)
        tape_driver.cuFuncGetAttribute(&extents[axis], CUDA_FUNCTION_CLUSTER_WIDTH + axis, function);
    if (extents[0] && extents[1] && extents[2])
        memcpy(launch->cluster, extents, sizeof launch->cluster);
}

// Any other attribute is a hint that changes no result, such as a window of the cache, and is left out.
static void read_attribute(const struct cuda_launch_attribute *attribute, struct tape_launch *launch) {
    int32_t value = attribute->values[0];
    switch (attribute->id) {
    case CUDA_LAUNCH_COOPERATIVE:
        launch->cooperative = value != 0;
        break;
    case CUDA_LAUNCH_CLUSTER:
        if (value)
            memcpy(launch->cluster, attribute->values, sizeof launch->cluster);
        break;
    case CUDA_LAUNCH_CLUSTER_POLICY:
        launch->cluster_policy = (uint32_t)value;
        break;
    case CUDA_LAUNCH_OVERLAPS:
        launch->overlaps = value != 0;
        break;
    case CUDA_LAUNCH_PRIORITY:
        launch->priority = value;
        break;
    case CUDA_LAUNCH_CARVEOUT:
        launch->carveout = value;
        break;
    case CUDA_LAUNCH_PROGRAMMATIC_EVENT:
    case CUDA_LAUNCH_COMPLETION_EVENT:
        writer_refuse("step %zu is a launch that signals an event of its own", writer_next_step());
        break;
    default:
        break;
    }
}

// `extra` is a list of keys and values, which ends in NULL.
static void *find_extra(void **extra, int key) {
    for (; extra && extra[0]; extra += 2)
        if (extra[0] == as_pointer((uint64_t)key))
            return extra[1];
    return NULL;
}

static struct tape_part add_parameters(void *function, void **parameters, void **extra) {
    static char block[TAPE_MOST_PARAMETER_BYTES];
    const char *packed = find_extra(extra, CUDA_EXTRA_BUFFER);
    const size_t *packed_size = find_extra(extra, CUDA_EXTRA_SIZE);
    size_t end = 0;
    memset(block, 0, sizeof block);
    for (size_t i = 0, at, size; !tape_driver.cuFuncGetParamInfo(function, i, &at, &size); i++) {
        if (!tape_within(at, size, 0, sizeof block))
            break;
        if (parameters)
            memcpy(block + at, parameters[i], size);
        end = at + size > end ? at + size : end;
    }
    if (!parameters && packed && packed_size)
        memcpy(block, packed, *packed_size < end ? *packed_size : end);
    memory_notice(block, end);
    return writer_add(block, end);
}

void steps_add_launch(void *function, const struct cuda_launch_config *config, void **parameters,
                      void **extra, struct step_set *preceding) {
    struct tape_step step = {.kind = STEP_LAUNCH, .launch.shared_bytes = config->shared_bytes};
    const char *name = NULL;
    void *loaded, *module = NULL;
    if (tape_driver.cuFuncGetName(&name, function) && !tape_driver.cuKernelGetFunction(&loaded, function))
        tape_driver.cuFuncGetName(&name, function = loaded);
    tape_driver.cuFuncGetModule(&module, function);
    struct image *image = name ? images_find(module, name) : NULL;
    if (!image) {
        writer_refuse("step %zu launches %.100s, whose code was not seen when it was loaded",
                      writer_next_step(), name ? name : "a kernel with no name");
        return;
    }
    step.launch.kernel = writer_add_kernel(images_put_on_tape(image), name);
    memcpy(step.launch.grid, config->grid, sizeof config->grid);
    memcpy(step.launch.block, config->block, sizeof config->block);
    read_function_attributes(function, &step.launch);
    for (unsigned i = 0; i < config->attribute_count; i++)
        read_attribute(&config->attributes[i], &step.launch);
    step.data = add_parameters(function, parameters, extra);
    writer_add_step(step, preceding);
}

void steps_add_fill(uint64_t target, unsigned value, unsigned width, size_t count,
                    struct step_set *preceding) {
    struct tape_step step = {
        .kind = STEP_FILL, .target = target, .bytes = count * width, .value = value, .width = width};
    memory_notice(&target, sizeof target);
    if (count)
        writer_add_step(step, preceding);
}

void steps_add_copy(uint64_t target, uint64_t source, size_t bytes, struct step_set *preceding) {
    struct tape_step step = {.kind = STEP_COPY, .target = target, .source = source, .bytes = bytes};
    if (!bytes)
        return;
    if (!memory_is_on_device(target)) {
        writer_refuse("step %zu copies %zu bytes to the host, which may then decide what comes next",
                      writer_next_step(), bytes);
        return;
    }
    if (!memory_is_on_device(source)) {
        step.kind = STEP_UPLOAD;
        step.source = 0;
        step.data = writer_add(as_pointer(source), bytes);
        memory_notice(as_pointer(source), bytes);
    }
    memory_notice((uint64_t[]){step.target, step.source}, 2 * sizeof(uint64_t));
    writer_add_step(step, preceding);
}
