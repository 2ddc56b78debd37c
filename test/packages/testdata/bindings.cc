// A program in the C++ bindings of MPI 2, which calls each function of Open MPI's libmpi_cxx.
#include <cassert>
#include <cstdio>
#include <mpi.h>

static void add_pairs(const void *in, void *inout, int length, const MPI::Datatype &type)
{
    assert(type.Get_size() == 2 * sizeof(int));
    for (int i = 0; i < 2 * length; i++)
        static_cast<int *>(inout)[i] += static_cast<const int *>(in)[i];
}

static void keep_first(const void *in, void *inout, int length, const MPI::Datatype &type)
{
    assert(type == MPI::INT && length == 1);
    *static_cast<int *>(inout) = *static_cast<const int *>(in);
}

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    MPI::Comm &world = MPI::COMM_WORLD;
    int rank = world.Get_rank(), pair[] = {rank, 1}, first;
    assert(MPI::Intracomm() == MPI::COMM_NULL && MPI::Intracomm(MPI::COMM_NULL) == MPI::COMM_NULL);

    MPI::Datatype two = MPI::INT.Create_contiguous(2);
    two.Commit();
    MPI::Op add, keep;
    add.Init(add_pairs, true);
    keep.Init(keep_first, false);
    world.Allreduce(MPI::IN_PLACE, pair, 1, two, add);
    world.Allreduce(&rank, &first, 1, MPI::INT, keep);
    assert(pair[1] == world.Get_size() && first == 0);
    add.Free();
    keep.Free();
    two.Free();
    assert(two == MPI::DATATYPE_NULL && add == MPI::OP_NULL);

    MPI::Win win = MPI::Win::Create(pair, sizeof pair, 1, MPI::INFO_NULL, MPI::COMM_WORLD);
    win.Free();
    MPI::File file = MPI::File::Open(MPI::COMM_WORLD, "file", MPI::MODE_CREATE | MPI::MODE_RDWR, MPI::INFO_NULL);
    file.Close();
    assert(MPI_Win(win) == MPI_Win(MPI::WIN_NULL) && MPI_File(file) == MPI_File(MPI::FILE_NULL));

    std::printf("the ranks sum to %d\n", pair[0]);
    MPI::Finalize();
}
