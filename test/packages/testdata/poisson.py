"""Solves Poisson's equation on a grid, with a known solution, by three of PETSc's external solvers."""
from petsc4py import PETSc

side = 40
matrix = PETSc.Mat().createAIJ(side * side, nnz=(5, 5))
for row in range(*matrix.getOwnershipRange()):
    i, j = divmod(row, side)
    matrix[row, row] = 4
    for k, l in (i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1):
        if 0 <= k < side and 0 <= l < side:
            matrix[row, k * side + l] = -1
matrix.assemble()
known, right_side = matrix.createVecs()
known.array = range(*known.getOwnershipRange())
matrix.mult(known, right_side)

for name in "hypre", "mumps", "superlu_dist":
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    if name == "hypre":
        solver.setTolerances(rtol=1e-12)
        solver.getPC().setType(name)
    else:
        solver.setType("preonly")
        solver.getPC().setType("lu")
        solver.getPC().setFactorSolverType(name)
    found = known.duplicate()
    solver.solve(right_side, found)
    assert (found - known).norm() < 1e-9 * known.norm()
    PETSc.Sys.Print(name, "solved it on", matrix.comm.size, "ranks in", solver.getIterationNumber(), "iterations")
    solver.destroy()
