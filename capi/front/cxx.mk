# The vendors' C++ libraries. They are written in C, so the build needs no C++ compiler.

fronts: build/lib/covey/mpich/libmpichcxx.so.12 build/lib/covey/openmpi/libmpi_cxx.so.40

build/lib/covey/mpich/libmpicxx.so.12: build/front/mpich/cxx.o $(call front_library,mpich)
build/lib/covey/openmpi/libmpi_cxx.so.40: build/front/openmpi/cxx.o $(call front_library,openmpi) build/lib/libmpi_abi.so.1

build/lib/covey/mpich/libmpicxx.so.12 build/lib/covey/openmpi/libmpi_cxx.so.40:
	$(CC) $(LDFLAGS) $(FRONT_LINK_FLAGS) -Wl,-soname,$(@F) -o $@ -Wl,--no-as-needed $^

build/lib/covey/mpich/libmpichcxx.so.12: | build/lib/covey/mpich/libmpicxx.so.12
	ln -sf libmpicxx.so.12 $@
