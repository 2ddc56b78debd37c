/* Redirecting the libraries that a program asks for. internal/launch/redirect/names.go reads
 * names in the same way, to say beforehand what will happen here. */
#include "auditor.h"

enum { NAME_SIZE = 256 };

/* What Cray adds to a library's name for each compiler, as in libmpi_gnu_123.so.12, and what IBM adds. */
static const char *const suffixes[] = {"_gnu", "_cray", "_intel", "_nvidia", "_aocc", "_amd", "_ibm"};

/* A Python wheel adds a hash to the libraries that it carries, as in libmpi-1a2b3c4d.so.12. */
static bool is_hash(const char *text)
{
    enum { DIGITS = 8 };
    if (*text++ != '-')
        return false;
    for (int i = 0; i < DIGITS; i++)
        if (!*find("0123456789abcdef", *text++))
            return false;
    return *text == '-' || *text == '.';
}

static bool is_suffix(const char *text)
{
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        const char *rest = after(text, suffixes[i]);
        if (rest && (*rest == '_' || *rest == '.'))
            return true;
    }
    return is_hash(text);
}

/* Writes a library's name without a suffix or a minor version. */
static bool usual_name(const char *name, char usual[NAME_SIZE])
{
    const char *stem_end = name, *extension = find(name, '.');
    if (length(name) >= NAME_SIZE || !(equal(extension, ".so") || after(extension, ".so.")))
        return false;
    while (stem_end < extension && !is_suffix(stem_end))
        stem_end++;
    append(usual, name);
    char *version = usual + (stem_end - name) + length(".so");
    append(usual + (stem_end - name), extension);
    if (*version)
        *find(version + 1, '.') = 0;
    return true;
}

static const char *installed(const char *folder, const char *name)
{
    static char path[PATH_SIZE]; /* The loader holds its lock until it has copied this. */
    append(append(append(path, library_directory), folder), name);
    long fd = open_file(path);
    if (fd < 0)
        return NULL;
    close_file(fd);
    return path;
}

static bool is_standard(const char *usual) { return equal(usual, "libmpi_abi.so") || equal(usual, "libmpi_abi.so.1"); }

/* Returns Covey's library for a usual name, or null. */
static const char *replacement(const char *usual)
{
    if (is_standard(usual))
        return installed("/", "libmpi_abi.so.1");
    if (equal(usual, "libcovey_fortran.so.1"))
        return installed("/", usual);
    if (!*after(find(usual, '.'), ".so")) /* Only the file that it leads to can tell the ABI. */
        return NULL;
    const char *path = installed("/covey/mpich/", usual);
    return path ? path : installed("/covey/openmpi/", usual);
}

/* The names of an object's symbols and libraries. */
struct strings {
    const char *start;
    word size;
};

static bool mentions(struct strings strings, const char *text)
{
    for (word i = 0, n = length(text); i + n <= strings.size; i++)
        if (after(strings.start + i, text))
            return true;
    return false;
}

/* Open MPI 1.10 gave its library the name that is MPICH's. */
static bool is_old_open_mpi(const char *usual, struct strings strings)
{
    return equal(usual, "libmpi.so.12") && mentions(strings, "ompi_mpi_");
}

/* The loader then reports the library as missing. A program that only tries it can go on to the next. */
static const char *refuse(const char *library, const char *which)
{
    static bool has_said;
    char message[2 * PATH_SIZE], *end = message;
    if (!has_said && length(library) < PATH_SIZE) {
        end = append(append(append(end, "covey: "), program_name()), " loads ");
        end = append(append(append(end, library), " of "), which);
        end = append(end, ", which Covey cannot stand in for: rebuild it with Covey's mpicc, or start it with its own MPI's launcher\n");
        system_call(SYS_WRITE, 2, (word)message, end - message, 0, 0);
    }
    has_said = true;
    return "(refused by Covey)"; /* A null would crash ldd. */
}

static bool fits(word offset, word size, word total) { return offset <= total && size <= total - offset; }

/* Finds the strings and the soname in a library's file. It checks each offset, since the loader has not. */
static struct strings read_strings(const char *file, word size, const char **soname)
{
    const struct file_header *header = (const void *)file;
    struct strings none = {0};
    word address = 0, bytes = 0, name = 0;
    if (size < sizeof *header || !after(file, ELF_MAGIC) || !fits(header->segments, header->segment_count * sizeof(struct segment), size))
        return none;
    const struct segment *first = (const void *)(file + header->segments), *end = first + header->segment_count;
    for (const struct segment *s = first; s < end; s++) {
        for (word i = 0; s->type == PT_DYNAMIC && fits(s->offset, s->file_size, size) && i < s->file_size / sizeof(struct tagged); i++) {
            const struct tagged *entry = (const struct tagged *)(file + s->offset) + i;
            address = entry->tag == DT_STRTAB ? entry->value : address;
            bytes = entry->tag == DT_STRSZ ? entry->value : bytes;
            name = entry->tag == DT_SONAME ? entry->value : name;
        }
    }
    for (const struct segment *s = first; s < end && bytes; s++) {
        if (s->type != PT_LOAD || !fits(s->offset, s->file_size, size) || !fits(address - s->address, bytes, s->file_size))
            continue;
        const char *start = file + s->offset + (address - s->address);
        if (start[bytes - 1])
            break;
        *soname = name && name < bytes ? start + name : *soname;
        return (struct strings){start, bytes};
    }
    return none;
}

static const char *redirect_contents(const char *path, const char *file, word size, bool is_search)
{
    char usual[NAME_SIZE];
    const char *soname = base_name(path), *own;
    struct strings strings = read_strings(file, size, &soname);
    if (!strings.size || !usual_name(soname, usual))
        return path;
    if (is_old_open_mpi(usual, strings))
        return refuse(path, "Open MPI 1.10");
    /* In a search the loader keeps the path that it tried, by which libmpi_abi would look for its engine. */
    if (is_search && is_standard(usual))
        return path;
    if ((own = replacement(usual)))
        return own;
    bool is_mpi = after(usual, "libmpi.so") || after(usual, "libmpich.so") || after(usual, "libmpi_abi.so");
    return is_mpi && mentions(strings, "MPI_Init") ? refuse(path, "an MPI whose ABI is unknown") : path;
}

/* A path is redirected only if there is a file, since programs try several to learn which MPI is installed. */
static const char *redirect_file(const char *path, bool is_search)
{
    enum { READABLE = 1, PRIVATE = 2 };
    long fd = open_file(path);
    if (fd < 0)
        return path;
    long size = seek_file(fd, 0, true), file = size > 0 ? system_call(SYS_MMAP, 0, size, READABLE, PRIVATE, fd) : -1;
    close_file(fd);
    if (file < 0)
        return path;
    path = redirect_contents(path, (const char *)file, size, is_search);
    system_call(SYS_MUNMAP, file, size, 0, 0, 0);
    return path;
}

/* The loader calls this with the name that an object asks for, and then with each path that it tries. */
EXPORT const char *la_objsearch(const char *name, const word *cookie, unsigned stage)
{
    const struct link_map *asker = (const struct link_map *)*cookie;
    const char *base = base_name(name), *own;
    char usual[NAME_SIZE];
    if (!library_directory[0] || !(after(base, "libmpi") || after(base, "libcovey_fortran")) || !usual_name(base, usual))
        return name;
    if (base != name)
        return redirect_file(name, stage != LA_SER_ORIG);
    if (asker->dynamic && is_old_open_mpi(usual, (struct strings){table_of(asker, DT_STRTAB), value_of(asker->dynamic, DT_STRSZ)}))
        return refuse(name, "Open MPI 1.10");
    return (own = replacement(usual)) ? own : name;
}
