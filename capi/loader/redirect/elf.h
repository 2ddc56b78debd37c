/* The parts of ELF and of glibc's audit interface that the auditor reads. */
#pragma once
#include "system.h"

enum { PT_LOAD = 1, PT_DYNAMIC = 2, PT_TLS = 7 };
enum { DT_STRTAB = 5, DT_SYMTAB = 6, DT_STRSZ = 10, DT_SONAME = 14 };
enum { AT_BASE = 7, AT_EXECFN = 31 };
enum { LA_ACT_CONSISTENT = 0, LA_SER_ORIG = 1 };

struct file_header {
    char ident[16];
    unsigned short type, machine;
    unsigned version;
    word entry, segments, sections;
    unsigned flags;
    unsigned short size, segment_size, segment_count, section_size, section_count, section_names;
};

/* An entry of a dynamic section, or of the auxiliary vector. */
struct tagged {
    word tag, value;
};

struct link_map {
    word base;
    const char *name;
    const struct tagged *dynamic;
    const struct link_map *next, *previous;
};

#ifdef __LP64__
#define ELF_MAGIC "\177ELF\2"
enum { DT_RELOCATIONS = 7, DT_RELOCATIONS_SIZE = 8, DT_RELATIVE_COUNT = 0x6ffffff9, SYMBOL_SHIFT = 32 };
struct segment {
    unsigned type, flags;
    word offset, address, physical, file_size, memory_size, alignment;
};
struct symbol {
    unsigned name;
    char info, other;
    unsigned short section;
    word value, size;
};
struct relocation {
    word offset, info, addend;
};
#else
#define ELF_MAGIC "\177ELF\1"
enum { DT_RELOCATIONS = 17, DT_RELOCATIONS_SIZE = 18, DT_RELATIVE_COUNT = 0x6ffffffa, SYMBOL_SHIFT = 8 };
struct segment {
    word type, offset, address, physical, file_size, memory_size, flags, alignment;
};
struct symbol {
    word name, value, size;
    char info, other;
    unsigned short section;
};
struct relocation {
    word offset, info;
};
#endif

/* The relocation that asks for a variable's offset in static TLS, and the alignment that every glibc gives that. */
#if defined __x86_64__
enum { R_STATIC_TLS = 18, STATIC_TLS_ALIGNMENT = 64 };
#elif defined __aarch64__
enum { R_STATIC_TLS = 1030, STATIC_TLS_ALIGNMENT = 16 };
#elif defined __i386__
enum { R_STATIC_TLS = 14, STATIC_TLS_ALIGNMENT = 64 };
#endif

static inline word value_of(const struct tagged *list, word tag)
{
    while (list->tag && list->tag != tag)
        list++;
    return list->tag ? list->value : 0;
}

/* Returns a table of a loaded object. The loader has added the base unless the section is read-only. */
static inline const void *table_of(const struct link_map *object, word tag)
{
    word address = value_of(object->dynamic, tag);
    return (const void *)(address && address < object->base ? address + object->base : address);
}
