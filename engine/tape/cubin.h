// Reads as much of a cubin, which is an ELF file, as tapes need. It trusts nothing in the file, and needs
// only libc. The bytes must be aligned as by malloc.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The driver takes an image with no length. So this checks that its tables and sections all lie inside it.
bool cubin_is_sound(const void *bytes, size_t size);

// Walks the names of a cubin's functions, or else of its variables. Set the first three fields.
struct cubin_names {
    const void *bytes;
    size_t size;
    bool of_functions;
    size_t section, symbol;
};
const char *cubin_next_name(struct cubin_names *names); // NULL after the last

// Whether a library for the host has cubins of its own inside it.
bool cubin_is_carried_by(const void *library, size_t size);
