/* Strings, and arrays of them. */
#include <string.h>

#include "binding.h"

static size_t trimmed_length(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

char *string_from_fortran(const char *text, size_t length, bool stripped)
{
    for (length = trimmed_length(text, length); stripped && length > 0 && *text == ' '; length--)
        text++;
    return memcpy(string_room(length), text, length);
}

char *string_room(MPI_Count capacity) { return allocate(capacity > 0 ? capacity + 1 : 1, 1); }

void string_to_fortran(char *text, size_t length, const char *from)
{
    size_t used = strnlen(from, length);
    memcpy(text, from, used);
    memset(text + used, ' ', length - used);
}

/* gather converts count strings that are a step apart. */
static char **gather(const char *texts, size_t length, size_t step, int count)
{
    char **strings = allocate(count > 0 ? count + 1L : 1, sizeof *strings);
    for (int i = 0; i < count; i++)
        strings[i] = string_from_fortran(texts + i * step, length, true);
    return strings;
}

/* A blank string ends a list of arguments. */
static char **gather_until_blank(const char *texts, size_t length, size_t step)
{
    int count = 0;
    while (trimmed_length(texts + count * step, length) > 0)
        count++;
    return gather(texts, length, step, count);
}

char **strings_from_fortran(const char *texts, size_t length, int count) { return gather(texts, length, length, count); }

char **argv_from_fortran(const char *texts, size_t length)
{
    return is_argv_null(texts) ? MPI_ARGV_NULL : gather_until_blank(texts, length, length);
}

/* Argument j of command i is element (i, j). */
char ***argvs_from_fortran(const char *texts, size_t length, int count)
{
    if (is_argv_null(texts) || count <= 0)
        return MPI_ARGVS_NULL;
    char ***argvs = allocate(count + 1L, sizeof *argvs);
    for (int i = 0; i < count; i++)
        argvs[i] = gather_until_blank(texts + i * length, length, count * length);
    return argvs;
}

void free_strings(char **strings)
{
    for (char **s = strings; s && *s; s++)
        free(*s);
    free(strings);
}

void free_argvs(char ***argvs)
{
    for (char ***argv = argvs; argv && *argv; argv++)
        free_strings(*argv);
    free(argvs);
}
