/* libmpi_cxx, the library of Open MPI 4's C++ bindings, which MPI 3 removed. Their header defines
 * nearly all methods inline, so this has the constants and the few that it leaves out. Every C++ file that
 * includes mpi.h imports some of those. Callbacks other than an operation's are absent, and so are exceptions. */
#include <stdio.h>

#include "translate.h"

/* MPI::name, with the length before each part of the name. */
#define MANGLED(name) __asm__("_ZN3MPI" name)

/* Each class of handles has this layout. */
struct object {
    const void *methods;
    void *handle;
};

#define EACH_CONSTANT(X) \
    X(Intracomm, 10COMM_WORLD, MPI_COMM_WORLD) X(Intracomm, 9COMM_SELF, MPI_COMM_SELF) X(Comm_Null, 9COMM_NULL, MPI_COMM_NULL) \
    X(Errhandler, 15ERRHANDLER_NULL, MPI_ERRHANDLER_NULL) X(Errhandler, 16ERRORS_ARE_FATAL, MPI_ERRORS_ARE_FATAL) \
    X(Errhandler, 13ERRORS_RETURN, MPI_ERRORS_RETURN) X(File, 9FILE_NULL, MPI_FILE_NULL) X(Group, 10GROUP_NULL, MPI_GROUP_NULL) \
    X(Group, 11GROUP_EMPTY, MPI_GROUP_EMPTY) X(Info, 9INFO_NULL, MPI_INFO_NULL) X(Request, 12REQUEST_NULL, MPI_REQUEST_NULL) \
    X(Win, 8WIN_NULL, MPI_WIN_NULL) X(Op, 7OP_NULL, MPI_OP_NULL) X(Op, 3MAX, MPI_MAX) X(Op, 3MIN, MPI_MIN) X(Op, 3SUM, MPI_SUM) \
    X(Op, 4PROD, MPI_PROD) X(Op, 6MAXLOC, MPI_MAXLOC) X(Op, 6MINLOC, MPI_MINLOC) X(Op, 4BAND, MPI_BAND) X(Op, 3BOR, MPI_BOR) \
    X(Op, 4BXOR, MPI_BXOR) X(Op, 4LAND, MPI_LAND) X(Op, 3LOR, MPI_LOR) X(Op, 4LXOR, MPI_LXOR) X(Op, 7REPLACE, MPI_REPLACE) \
    X(Datatype, 13DATATYPE_NULL, MPI_DATATYPE_NULL) X(Datatype, 4BYTE, MPI_BYTE) X(Datatype, 6PACKED, MPI_PACKED) \
    X(Datatype, 4CHAR, MPI_CHAR) X(Datatype, 11SIGNED_CHAR, MPI_SIGNED_CHAR) X(Datatype, 13UNSIGNED_CHAR, MPI_UNSIGNED_CHAR) \
    X(Datatype, 5WCHAR, MPI_WCHAR) X(Datatype, 5SHORT, MPI_SHORT) X(Datatype, 14UNSIGNED_SHORT, MPI_UNSIGNED_SHORT) \
    X(Datatype, 3INT, MPI_INT) X(Datatype, 8UNSIGNED, MPI_UNSIGNED) X(Datatype, 4LONG, MPI_LONG) \
    X(Datatype, 13UNSIGNED_LONG, MPI_UNSIGNED_LONG) X(Datatype, 9LONG_LONG, MPI_LONG_LONG) \
    X(Datatype, 13LONG_LONG_INT, MPI_LONG_LONG_INT) X(Datatype, 18UNSIGNED_LONG_LONG, MPI_UNSIGNED_LONG_LONG) \
    X(Datatype, 5FLOAT, MPI_FLOAT) X(Datatype, 6DOUBLE, MPI_DOUBLE) X(Datatype, 11LONG_DOUBLE, MPI_LONG_DOUBLE) \
    X(Datatype, 9SHORT_INT, MPI_SHORT_INT) X(Datatype, 8LONG_INT, MPI_LONG_INT) X(Datatype, 9FLOAT_INT, MPI_FLOAT_INT) \
    X(Datatype, 10DOUBLE_INT, MPI_DOUBLE_INT) X(Datatype, 15LONG_DOUBLE_INT, MPI_LONG_DOUBLE_INT) X(Datatype, 9CHARACTER, MPI_CHARACTER) \
    X(Datatype, 7LOGICAL, MPI_LOGICAL) X(Datatype, 7INTEGER, MPI_INTEGER) X(Datatype, 8INTEGER1, MPI_INTEGER1) \
    X(Datatype, 8INTEGER2, MPI_INTEGER2) X(Datatype, 8INTEGER4, MPI_INTEGER4) X(Datatype, 4REAL, MPI_REAL) \
    X(Datatype, 5REAL2, MPI_REAL2) X(Datatype, 5REAL4, MPI_REAL4) X(Datatype, 5REAL8, MPI_REAL8) \
    X(Datatype, 16DOUBLE_PRECISION, MPI_DOUBLE_PRECISION) X(Datatype, 6TWOINT, MPI_2INT) X(Datatype, 10TWOINTEGER, MPI_2INTEGER) \
    X(Datatype, 7TWOREAL, MPI_2REAL) X(Datatype, 19TWODOUBLE_PRECISION, MPI_2DOUBLE_PRECISION) X(Datatype, 9F_COMPLEX, MPI_COMPLEX) \
    X(Datatype, 16F_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX) X(Datatype, 4BOOL, MPI_CXX_BOOL) X(Datatype, 7COMPLEX, MPI_CXX_FLOAT_COMPLEX) \
    X(Datatype, 14DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX) X(Datatype, 19LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX)

#define DEFINE(class, name, value) COVEY_EXPORT struct object constant_##name MANGLED(#name "E");
EACH_CONSTANT(DEFINE)

COVEY_EXPORT void *const bottom MANGLED("6BOTTOME") = MPI_BOTTOM, *const in_place MANGLED("8IN_PLACEE") = MPI_IN_PLACE;
COVEY_EXPORT void *argv_null MANGLED("9ARGV_NULLE") = MPI_ARGV_NULL, *argvs_null MANGLED("10ARGVS_NULLE") = MPI_ARGVS_NULL;

/* The virtual tables are the program's own, which the compiler emits for the inline methods. */
#define TABLE(class, length) COVEY_EXPORT extern const void *const table_##class[] __asm__("_ZTVN3MPI" #length #class "E") __attribute__((weak));
TABLE(Intracomm, 9) TABLE(Comm_Null, 9) TABLE(Datatype, 8) TABLE(Errhandler, 10) TABLE(File, 4)
TABLE(Group, 5) TABLE(Info, 4) TABLE(Op, 2) TABLE(Request, 7) TABLE(Win, 3)

static void lacks_table(void)
{
    fputs("covey: the program calls a method of a constant such as MPI::COMM_WORLD, but hides the classes of Open MPI's C++ bindings: "
          "build it without -fvisibility=hidden\n", stderr);
    PMPI_Abort(MPI_COMM_WORLD, 1);
}

/* A table starts with an offset and the type's description. */
enum { FIRST_METHOD = 2, LONGEST_TABLE = 80 };
static const void *const no_table[] = {[FIRST_METHOD ... LONGEST_TABLE] = lacks_table};

static struct object wrap(const void *const *table, void *handle) { return (struct object){(table ? table : no_table) + FIRST_METHOD, handle}; }

__attribute__((constructor)) static void set_constants(void)
{
#define SET(class, name, value) constant_##name = wrap(table_##class, value);
    EACH_CONSTANT(SET)
}

#define METHOD(function, name, ...) COVEY_EXPORT void function(__VA_ARGS__) MANGLED(name); void function(__VA_ARGS__)

/* MPI::Comm is abstract, so the constructor that calls these sets the methods. */
METHOD(comm_new, "4CommC2Ev", struct object *comm) { comm->handle = MPI_COMM_NULL; }
METHOD(comm_copy, "4CommC2ERKNS_9Comm_NullE", struct object *comm, const struct object *other) { comm->handle = other->handle; }

METHOD(datatype_free, "8Datatype4FreeEv", struct object *datatype) { MPI_Type_free((MPI_Datatype *)&datatype->handle); }
METHOD(file_close, "4File5CloseEv", struct object *file) { MPI_File_close((MPI_File *)&file->handle); }
METHOD(win_free, "3Win4FreeEv", struct object *win) { MPI_Win_free((MPI_Win *)&win->handle); }

/* MPI::Init calls this to make MPI::ERRORS_THROW_EXCEPTIONS, which is absent. */
METHOD(initialize_intercepts, "20InitializeInterceptsEv", void) {}

/* MPI::Op::Init creates an operation with the intercept, and then sets the C++ function for that to call. */

typedef void user_function(const void *in, void *inout, int length, const struct object *datatype);

COVEY_EXPORT void ompi_mpi_cxx_op_intercept(void *in, void *inout, int *length, MPI_Datatype *datatype, user_function *function)
{
    struct object wrapped = wrap(table_Datatype, *datatype);
    function(in, inout, *length, &wrapped);
}

static int adapt_user_function(covey_callback *function, const uintptr_t arguments[6])
{
    MPI_Datatype datatype = HANDLE_OUT(MPI_Datatype, *(intptr_t *)arguments[3]);
    ompi_mpi_cxx_op_intercept((void *)arguments[0], (void *)arguments[1], (int *)arguments[2], &datatype, (user_function *)(void *)function);
    return 0;
}

COVEY_EXPORT void ompi_op_set_cxx_callback(MPI_Op op, user_function *function)
{
    const int64_t words[] = {HANDLE_IN(MPI_Op, op), (int64_t)covey_adapt(function, adapt_user_function)};
    covey_call(COVEY_SET_FUNCTION, words, __builtin_return_address(0));
}
