/* Room for static TLS.
 *
 * With any auditor, glibc sizes static TLS before it has seen the program's libraries, so they must
 * fit into a reserve of under 2 KiB. Those of ThreadSanitizer and jemalloc do not. A larger reserve for
 * all would come out of every thread's stack, and threads with small stacks would not start. So a
 * process that needs more starts again with just enough, before any of its code has run. */
#include "auditor.h"

#define TUNABLES "GLIBC_TUNABLES="
#define RESERVE "glibc.rtld.optional_static_tls="
/* A grant is the last of the tunables, and these zeros tell it from the user's own. */
#define GRANT RESERVE "0x00000000"

enum {
    DEFAULT_RESERVE = 512,
    /* What libraries may take without a grant. glibc adds 288 bytes to the reserve for each auditor. */
    SPARE = 512,
    /* Valgrind does not follow a restart, so its programs get what jemalloc needs, and the smallest stack can spare. */
    VALGRIND_GRANT = 4096,
    GRANT_DIGITS = 8,
    MOST_LIBRARIES = 62,
};

static word users_reserve = DEFAULT_RESERVE, granted, needed;

/* Reads a number as C writes it. */
static word number(const char *text)
{
    word base = *text != '0' ? 10 : (text[1] | 32) == 'x' ? 16 : 8, value = 0;
    for (text += base == 16 ? 2 : 0;; text++) {
        word digit = *text >= '0' && *text <= '9' ? (word)*text - '0' : (*text | 32) >= 'a' ? (word)(*text | 32) - 'a' + 10 : base;
        if (digit >= base)
            return value;
        value = value * base + digit;
    }
}

static void restart_with(word grant)
{
    const char *tunables = variable(TUNABLES);
    char setting[sizeof(TUNABLES ":" GRANT) + GRANT_DIGITS + (tunables ? length(tunables) : 0)];
    char *end = append(setting, TUNABLES);
    if (tunables)
        end = append(append(end, tunables), ":");
    end = append(end, GRANT);
    grant += users_reserve;
    if (grant >> (4 * GRANT_DIGITS - 1))
        return;
    for (int digit = GRANT_DIGITS; digit--;)
        *end++ = "0123456789abcdef"[grant >> 4 * digit & 15];
    *end = 0;
    restart(setting);
}

/* Notes what this process was granted, and hides that from the program and its children. */
void take_tls_grant(void)
{
    char *tunables = variable(TUNABLES), *grant = NULL;
    for (char *entry = tunables, *end; entry; entry = *end ? end + 1 : NULL) {
        end = find(entry, ':');
        if (after(entry, GRANT) && !*end && end - entry == sizeof GRANT - 1 + GRANT_DIGITS)
            grant = entry;
        else if (after(entry, RESERVE))
            users_reserve = number(after(entry, RESERVE));
    }
    if (grant)
        granted = number(after(grant, RESERVE)) - users_reserve;
    if (equal(program_name(), "valgrind") || equal(program_name(), "valgrind.bin")) {
        if (!grant)
            restart_with(VALGRIND_GRANT);
    } else if (grant && grant == tunables) {
        unset(TUNABLES);
    } else if (grant) {
        grant[-1] = 0;
    }
}

/* The loader keeps an object's segments to itself, so they are read from its file. */
static struct segment tls_segment(const struct link_map *object)
{
    struct file_header header;
    struct segment segments[32], none = {0};
    long fd = *find(object->name, '/') ? open_file(object->name) : -1, size = 0;
    if (fd < 0) /* The program has its room already, and the vDSO needs none. */
        return none;
    if (read_file(fd, &header, sizeof header) == sizeof header && seek_file(fd, header.segments, false) >= 0)
        size = read_file(fd, segments, sizeof segments);
    close_file(fd);
    for (long i = 0; i < size / (long)sizeof *segments && i < header.segment_count; i++)
        if (segments[i].type == PT_TLS)
            return segments[i];
    return none;
}

static word tls_size(const struct link_map *object)
{
    struct segment tls = tls_segment(object);
    return tls.memory_size + tls.alignment;
}

enum { OWN_TLS = 1, OTHERS_TLS = 2 };

/* Returns whose variables an object reaches by fixed offsets. Only those need static TLS. */
static int static_tls_of(const struct link_map *object)
{
    const struct relocation *relocations = table_of(object, DT_RELOCATIONS);
    const struct symbol *symbols = table_of(object, DT_SYMTAB);
    const char *names = table_of(object, DT_STRTAB);
    word count = value_of(object->dynamic, DT_RELOCATIONS_SIZE) / sizeof *relocations;
    int whose = 0;
    for (word i = value_of(object->dynamic, DT_RELATIVE_COUNT); i < count; i++) {
        word index = relocations[i].info >> SYMBOL_SHIFT;
        if (relocations[i].info - (index << SYMBOL_SHIFT) != R_STATIC_TLS)
            continue;
        const char *name = names + symbols[index].name;
        if (!index || symbols[index].section)
            whose |= OWN_TLS;
        else if (!equal(name, "errno") && !equal(name, "__h_errno") && !equal(name, "__resp")) /* libc counts anyway */
            whose |= OTHERS_TLS;
    }
    return whose;
}

/* Sums a measure of TLS over an object and all that came before it. */
static word total(const struct link_map *object, word (*measure)(const struct link_map *))
{
    word sum = 0;
    for (; object; object = object->previous)
        sum += measure(object);
    return sum;
}

static word has_tls(const struct link_map *object) { return tls_size(object) != 0; }

/* With any auditor, glibc also aborts if too many libraries have TLS at all. Few programs have even that many libraries. */
static bool is_one_too_many(const struct link_map *object)
{
    static word objects, with_tls;
    if (++objects >= MOST_LIBRARIES)
        with_tls += objects == MOST_LIBRARIES ? total(object, has_tls) : has_tls(object);
    return with_tls > MOST_LIBRARIES;
}

static bool is_under_valgrind(void)
{
    for (const char *preloaded = variable("LD_PRELOAD="); preloaded && *preloaded; preloaded++)
        if (after(preloaded, "/vgpreload_"))
            return true;
    return false;
}

/* Takes each object that is loaded at the start. */
void make_room_for_tls(const struct link_map *object)
{
    /* All count if some object reaches into another, which may be any. They also do after a
     * restart, since the loader then lets those that need no static TLS take from the grant. */
    static bool all_count;
    int whose = object->dynamic ? static_tls_of(object) : 0;
    if (whose & OTHERS_TLS && !all_count && !granted)
        all_count = true, needed = total(object, tls_size);
    else if (whose || all_count || granted)
        needed += tls_size(object);
    /* The alignment of static TLS is fixed with its size, and no tunable raises it. */
    bool is_misaligned = whose & OWN_TLS && tls_segment(object).alignment > STATIC_TLS_ALIGNMENT;
    if ((is_one_too_many(object) || is_misaligned) && !is_under_valgrind())
        restart_unaudited();
    if (needed > SPARE + granted && !is_under_valgrind())
        restart_with(needed);
}
