// Package packages runs programs from Debian and conda-forge on Covey, as they were built for MPICH or
// Open MPI. It needs the tree that make has built, in COVEY_TEST_PREFIX, and skips what is not installed.
//
// By default it runs a sample, for which .ci/run installs the packages. These commands run all of them:
//
//	apt-get install --no-install-recommends libopenmpi-dev libmpich-dev netpipe-openmpi netpipe-mpich2 \
//		mumps-test libcoarrays-mpich-dev hpcc scalapack-mpi-test lammps gromacs openfoam openfoam-examples \
//		python3-mpi4py python3-petsc4py-real
//	for mpi in mpich openmpi; do
//		micromamba create -p ~/$mpi -c conda-forge $mpi=5.0 mpi4py petsc4py "h5py=*=mpi_${mpi}_*" pytest-mpi cffi
//	done
//	micromamba create -p ~/julia -c conda-forge julia
//	export PATH=$PATH:~/julia/bin
//	export COVEY_TEST_PREFIX=$PWD/build COVEY_TEST_MPICH=~/mpich COVEY_TEST_OPENMPI=~/openmpi
//	go test ./test/packages -timeout 2h -args -all -mpi4py DIR
//
// DIR has mpi4py's source, of the installed version, since its packages leave out its tests.
package packages
