// A small valid tape with a row of every kind, for the tests of the validator and for its fuzz target.
#pragma once

#include "engine/base/base.h"
#include "engine/recorder/writer.h"

#include <elf.h>
#include <string.h>

#define SAMPLE_ARENA_BYTES (UINT64_C(4) << 20)
#define SAMPLE_BLOCK UINT64_C(0x7f0000000000)
#define SAMPLE_VARIABLE UINT64_C(0x7f0000400000)
enum { SAMPLE_ROOM = 4096 };

struct sample_cubin {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    Elf64_Sym symbols[2];
    char names[16];
};

static inline struct sample_cubin sample_cubin(void) {
    return (struct sample_cubin){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
         .e_machine = EM_CUDA,
         .e_shoff = offsetof(struct sample_cubin, sections),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = 3},
        {{0},
         {.sh_type = SHT_SYMTAB,
          .sh_offset = offsetof(struct sample_cubin, symbols),
          .sh_size = 48,
          .sh_link = 2},
         {.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct sample_cubin, names), .sh_size = 16}},
        {{.st_name = 1, .st_info = STT_FUNC, .st_shndx = 1},
         {.st_name = 6, .st_info = STT_OBJECT, .st_shndx = 1, .st_size = 4}},
        "\0scan\0count"};
}

static inline uint32_t sample_add_image(enum tape_origin origin, const char *file) {
    struct sample_cubin cubin = sample_cubin();
    struct tape_image image = {writer_add(&cubin, sizeof cubin), .origin = origin};
    image.file = writer_add_name(file);
    return writer_add_image(image);
}

static inline void sample_add_launch(uint32_t image, const char *name, struct step_set *preceding) {
    struct tape_step step = {STEP_LAUNCH, .launch = {writer_add_kernel(image, name), {2, 1, 1}, {32, 1, 1}}};
    step.data = writer_add(&(uint64_t){TAPE_ARENA_ADDRESS}, sizeof(uint64_t));
    writer_add_step(step, preceding);
}

// A fill and an upload come side by side, then a launch, and then a copy. Returns the tape's size.
static inline size_t sample_tape(char *room) {
    struct step_set one = {0}, other = {0};
    writer_begin(room);
    uint32_t image = sample_add_image(ORIGIN_SUBMISSION, "kernel.py");
    struct tape_memory variable = {SAMPLE_VARIABLE, 4, image, .name = writer_add_name("count")};
    variable.content = writer_add("four", 4);
    writer_add_memory((struct tape_memory){.address = SAMPLE_BLOCK, .bytes = 256});
    writer_add_memory(variable);
    writer_add_step((struct tape_step){STEP_FILL, .target = SAMPLE_BLOCK, .bytes = 256, .width = 4}, &one);
    writer_add_step(
        (struct tape_step){STEP_UPLOAD, .data = writer_add("five", 4), .target = SAMPLE_VARIABLE, .bytes = 4},
        &other);
    step_set_join(&one, &other);
    sample_add_launch(image, "scan", &one);
    writer_add_step((struct tape_step){STEP_COPY, .target = TAPE_ARENA_ADDRESS + SAMPLE_ARENA_BYTES - 256,
                                       .source = SAMPLE_BLOCK, .bytes = 256},
                    &one);
    return writer_finish();
}
