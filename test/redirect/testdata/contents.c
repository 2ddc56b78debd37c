/* Gives the auditor's reader of libraries its standard input, in a block of exactly that size. */
#include "../../../capi/loader/redirect/search.c"

void *malloc(size_t), *memcpy(void *, const void *, size_t), free(void *);

char library_directory[PATH_SIZE] = "/absent";

const char *program_name(void) { return "contents"; }

int main(void)
{
    static char input[1 << 20];
    long size = 0, n;
    while ((n = read_file(0, input + size, sizeof input - size)) > 0)
        size += n;
    char *file = memcpy(malloc(size), input, size);
    const char *result = redirect_contents("/libmpi.so", file, size, false);
    system_call(SYS_WRITE, 1, (word)result, length(result), 0, 0);
    free(file);
}
