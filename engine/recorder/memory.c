#include "engine/recorder/memory.h"

#include "engine/device/tape_driver.h"
#include "engine/recorder/images.h"
#include "engine/recorder/writer.h"
#include "engine/tape/cubin.h"

#include <string.h>

enum { MOST_ADDRESSES = 1 << 14, MOST_SEARCHED_BYTES = 1 << 16 };
#define LOWEST_ADDRESS (UINT64_C(1) << 32)

static uint64_t addresses[MOST_ADDRESSES], arena_size;
static size_t address_count;

void memory_begin_survey(uint64_t arena_bytes) {
    arena_size = arena_bytes;
    address_count = 0;
    images_forget_use();
}

static bool is_in_arena(uint64_t address) {
    return tape_within(address, 1, TAPE_ARENA_ADDRESS, arena_size);
}

// Memory that is missed here makes the tape fail in the player, and so costs only the tape.
static void notice(uint64_t word) {
    if (word < LOWEST_ADDRESS || word >= TAPE_ADDRESS_LIMIT || is_in_arena(word))
        return;
    size_t i = 0;
    while (i < address_count && addresses[i] != word)
        i++;
    if (i == address_count && address_count < MOST_ADDRESSES)
        addresses[address_count++] = word;
}

void memory_notice(const void *bytes, size_t size) {
    for (size_t at = 0; at + sizeof(uint64_t) <= size && at < MOST_SEARCHED_BYTES; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        notice(word);
    }
}

bool memory_is_on_device(uint64_t address) {
    unsigned type = 0;
    return is_in_arena(address) ||
           (!tape_driver.cuPointerGetAttribute(&type, CUDA_POINTER_MEMORY_TYPE, address) &&
            type == CUDA_DEVICE_MEMORY);
}

// What it holds may point to more memory.
static void save(struct tape_memory memory) {
    void *content = writer_reserve(memory.bytes, &memory.content);
    const char *fault = content ? TAPE_CALL(cuMemcpyDtoH_v2, content, memory.address, memory.bytes) : NULL;
    if (fault)
        writer_refuse("its memory cannot be read: %s", fault);
    else if (content)
        memory_notice(content, memory.bytes);
    writer_add_memory(memory);
}

// The compiler's own strings never change, and a library has thousands.
static bool is_literal(const char *name) {
    return name[0] == '$' || !strncmp(name, "__unnamed_", strlen("__unnamed_"));
}

// A library's variables of one byte are the empty objects of C++ headers, of which one image may have a
// thousand.
static void save_variables(struct image *image) {
    size_t least_bytes = image->origin == ORIGIN_LIBRARY ? 2 : 1;
    struct cubin_names names = {image->code, image->size, .of_functions = false};
    for (const char *name; image->module && (name = cubin_next_name(&names));) {
        struct tape_memory variable = {.image = images_put_on_tape(image)};
        size_t bytes = 0;
        if (is_literal(name) ||
            tape_driver.cuModuleGetGlobal_v2(&variable.address, &bytes, image->module, name) ||
            bytes < least_bytes)
            continue;
        variable.bytes = bytes;
        variable.name = writer_add_name(name);
        save(variable);
    }
}

void memory_save(void) {
    for (struct image *image = NULL; (image = images_next_used(image));)
        save_variables(image);
    for (size_t i = 0; i < address_count && !writer_refusal(); i++) {
        uint64_t base;
        size_t bytes;
        if (!writer_has_memory(addresses[i]) && memory_is_on_device(addresses[i]) &&
            !tape_driver.cuMemGetAddressRange_v2(&base, &bytes, addresses[i]))
            save((struct tape_memory){.address = base, .bytes = bytes});
    }
}
