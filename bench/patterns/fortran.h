/* The rows that fortran.F90 has too. Its steps take the place of C's, and the other rows are left out. */
typedef void fortran_step(double *out, double *in);

extern struct { int n, step, rank, ranks, left, right, wrong; } fortran_row;
extern fortran_step fortran_pingpong, fortran_stream, fortran_shift, fortran_halo, fortran_polling, fortran_barrier,
    fortran_allreduce, fortran_allgather, fortran_alltoall, fortran_bcast, fortran_reduce;

static fortran_step *twin;

static void twin_step(void) {
    fortran_row = (__typeof__(fortran_row)){n, step, rank, size, left, right, 0};
    twin(out, in);
    require(!fortran_row.wrong, row_name);
}

static step_function *chosen_step(step_function *in_c) {
    static const struct { step_function *c; fortran_step *fortran; } twins[] = {
        {pingpong, fortran_pingpong}, {stream, fortran_stream}, {shift, fortran_shift}, {halo, fortran_halo},
        {polling, fortran_polling}, {barrier, fortran_barrier}, {allreduce, fortran_allreduce}, {allgather, fortran_allgather},
        {alltoall, fortran_alltoall}, {bcast, fortran_bcast}, {reduce, fortran_reduce},
    };
    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++)
        if (twins[i].c == in_c) return twin = twins[i].fortran, twin_step;
    return NULL;
}
