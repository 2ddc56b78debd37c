project('reals', 'fortran')
executable('reals', '../special/reals.f90', dependencies: dependency('mpi', language: 'fortran', method: 'config-tool'))
