# Fortran's library for each ABI, from the files here, capi/front/ABI/fortran*.c and generated entry points.

FORTRAN_LIBRARY_standard = build/lib/libcovey_fortran.so.1
FORTRAN_LIBRARY_mpich = build/lib/covey/mpich/libmpifort.so.12
FORTRAN_LIBRARY_openmpi = build/lib/covey/openmpi/libmpi_mpifh.so.40

# Their other names.
FORTRAN_LINKS_standard = libcovey_fortran.so
FORTRAN_LINKS_mpich = libmpichfort.so.12
FORTRAN_LINKS_openmpi = libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40

# Open MPI's mpi_f08 passes no descriptors.
FORTRAN_UNUSED_openmpi = descriptor.c

fortran_sources = $(filter-out $(FORTRAN_UNUSED_$1),$(notdir $(wildcard capi/fortran/*.c capi/front/common/*.c capi/front/$1/fortran*.c))) fast.c others.c

# Takes the ABI, and then the flags, the headers and the file of its C library.
define fortran_rules
build/fortran/$1/fast.c build/fortran/$1/others.c: generate ;

# These thousands of entry points would take much longer to compile with -O2 or -g.
build/fortran/$1/others.o: FORTRAN_TUNING = -O1 -foptimize-sibling-calls -g0

$(foreach folder,capi/fortran capi/front/$1 capi/front/common build/fortran/$1,
build/fortran/$1/%.o: $(folder)/%.c $(wildcard capi/fortran/*.h) $3
	$$(CC) -Icapi/fortran $2 $$(CFLAGS) $$(FORTRAN_TUNING) -c -o $$@ $$<
)

# A program may name only this library, so it must find the C library beside itself.
$(FORTRAN_LIBRARY_$1): $(patsubst %.c,build/fortran/$1/%.o,$(call fortran_sources,$1)) $4
	$$(CC) $$(LDFLAGS) -shared -Wl,-soname,$$(@F) -Wl,-rpath,'$$$$ORIGIN' $$(FORTRAN_TAGS) -o $$@ $$^ -pthread
	for name in $(FORTRAN_LINKS_$1); do ln -sf $$(@F) $$(@D)/$$$$name; done

library: $(FORTRAN_LIBRARY_$1)
endef

# An RPATH comes before LD_LIBRARY_PATH, which may lead to the vendor's own C library.
FORTRAN_TAGS = -Wl,--disable-new-dtags
$(FORTRAN_LIBRARY_standard): private FORTRAN_TAGS = -Wl,--enable-new-dtags

$(eval $(call fortran_rules,standard,$(SHELL_FLAGS) -fno-plt,$(SHELL_HEADERS),build/lib/libmpi_abi.so.1))
$(foreach f,$(FRONTS),$(eval $(call fortran_rules,$f,$(call front_flags,$f),$(call front_headers,$f),$(call front_library,$f))))

# The other ABIs' libraries are installed with their folders.
.PHONY: install-fortran
install-fortran: all
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(PREFIX)/lib/covey/fortran"
	install -m 644 build/include/mpif.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 build/lib/covey/fortran/* "$(DESTDIR)$(PREFIX)/lib/covey/fortran"
	install $(FORTRAN_LIBRARY_standard) "$(DESTDIR)$(PREFIX)/lib"
	ln -sf libcovey_fortran.so.1 "$(DESTDIR)$(PREFIX)/lib/libcovey_fortran.so"
