# Opens MPICH's library by its path, as MPI.jl does, and calls it from tasks, which have their own stacks.
# Meanwhile Julia's collector stops the other threads by making them fault.
using Libdl

const library = dlopen(ARGS[1], RTLD_LAZY | RTLD_GLOBAL)
const WORLD, INT, THREAD_MULTIPLE = Cint(0x44000000), Cint(0x4c000405), 3

add(given::Ptr{Cint}, total::Ptr{Cint}, _, _) = (unsafe_store!(total, unsafe_load(total) + unsafe_load(given)); nothing)

function allreduce(value, op, comm)
    total = Ref{Cint}()
    @assert 0 == ccall(dlsym(library, :MPI_Allreduce), Cint, (Ref{Cint}, Ref{Cint}, Cint, Cint, Cint, Cint), value, total, 1, INT, op, comm)
    total[]
end

provided, op, done = Ref{Cint}(), Ref{Cint}(), Threads.Atomic{Bool}(false)
ccall(dlsym(library, :MPI_Init_thread), Cint, (Ptr{Cvoid}, Ptr{Cvoid}, Cint, Ref{Cint}), C_NULL, C_NULL, THREAD_MULTIPLE, provided)
ccall(dlsym(library, :MPI_Op_create), Cint, (Ptr{Cvoid}, Cint, Ref{Cint}), @cfunction(add, Cvoid, (Ptr{Cint}, Ptr{Cint}, Ptr{Cint}, Ptr{Cint})), 1, op)

collector = Threads.@spawn while !done[]
    GC.gc(false)
    sleep(0.001)
end
total = sum(fetch(Threads.@spawn allreduce(1, op[], WORLD)) for _ in 1:500)
done[] = true
wait(collector)
println(total ÷ 500, " ranks took part")
ccall(dlsym(library, :MPI_Finalize), Cint, ())
