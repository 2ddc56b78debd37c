# Fortran's library for each ABI, from the files here, capi/front/ABI/fortran*.c and generated entry points.

FORTRAN_ABIS = standard
FORTRAN_FLAGS = -std=gnu11 -Wall -Wextra -fPIC -fno-plt -fvisibility=hidden -fexceptions -D_GNU_SOURCE -Icapi/fortran -Icapi/front/common

# For each ABI: the library below lib/, its other names, the C library beside it, and where that one's mpi.h is.
standard_FORTRAN = libcovey_fortran.so.1
standard_FORTRAN_LINKS = libcovey_fortran.so
standard_FORTRAN_CALLS = libmpi_abi.so.1
standard_FORTRAN_INCLUDE = build/include

mpich_FORTRAN = covey/mpich/libmpifort.so.12
mpich_FORTRAN_LINKS = libmpichfort.so.12
mpich_FORTRAN_CALLS = covey/mpich/libmpi.so.12
mpich_FORTRAN_INCLUDE = build/front/mpich

openmpi_FORTRAN = covey/openmpi/libmpi_mpifh.so.40
openmpi_FORTRAN_LINKS = libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40
openmpi_FORTRAN_CALLS = covey/openmpi/libmpi.so.40
openmpi_FORTRAN_INCLUDE = build/front/openmpi

# fortran_links ABI,DIRECTORY gives the library in that lib/ its other names.
fortran_links = for name in $($(1)_FORTRAN_LINKS); do ln -sf $(notdir $($(1)_FORTRAN)) "$(2)/$(dir $($(1)_FORTRAN))$$name"; done

define FORTRAN_RULES
$(1)_FORTRAN_COMPILE = $$(CC) $$(FORTRAN_FLAGS) -I$$($(1)_FORTRAN_INCLUDE) -Icapi/front/$(1) $$(CFLAGS) -c -o $$@ $$<
$(1)_FORTRAN_HEADERS = $$(wildcard capi/fortran/*.h capi/front/*/*.h) $$(SHELL_HEADERS) $$($(1)_FORTRAN_INCLUDE)/mpi.h
$(1)_FORTRAN_SOURCES = $$(notdir $$(wildcard capi/fortran/*.c capi/front/common/*.c capi/front/$(1)/fortran*.c)) fast.c others.c

build/fortran/$(1)/fast.c build/fortran/$(1)/others.c: generate ;

build/fortran/$(1)/%.o: capi/fortran/%.c $$($(1)_FORTRAN_HEADERS)
	$$($(1)_FORTRAN_COMPILE)

build/fortran/$(1)/%.o: capi/front/$(1)/%.c $$($(1)_FORTRAN_HEADERS)
	$$($(1)_FORTRAN_COMPILE)

build/fortran/$(1)/%.o: capi/front/common/%.c $$($(1)_FORTRAN_HEADERS)
	$$($(1)_FORTRAN_COMPILE)

build/fortran/$(1)/fast.o: build/fortran/$(1)/fast.c $$($(1)_FORTRAN_HEADERS)
	$$($(1)_FORTRAN_COMPILE)

# These thousands of entry points would take much longer to compile with -O2 or -g.
build/fortran/$(1)/others.o: build/fortran/$(1)/others.c $$($(1)_FORTRAN_HEADERS)
	$$($(1)_FORTRAN_COMPILE) -O1 -foptimize-sibling-calls -g0

# A program may name only this library, so it must find the C library beside itself.
build/lib/$$($(1)_FORTRAN): $$($(1)_FORTRAN_SOURCES:%.c=build/fortran/$(1)/%.o) build/lib/$$($(1)_FORTRAN_CALLS)
	$$(CC) $$(LDFLAGS) -shared -Wl,-soname,$$(@F) -Wl,-rpath,'$$$$ORIGIN' -Wl,--enable-new-dtags -o $$@ $$^ -pthread
	$$(call fortran_links,$(1),build/lib)

library: build/lib/$$($(1)_FORTRAN)

.PHONY: install-fortran-$(1)
install-fortran-$(1): all
	install -d "$$(DESTDIR)$$(PREFIX)/lib/$$(dir $$($(1)_FORTRAN))"
	install build/lib/$$($(1)_FORTRAN) "$$(DESTDIR)$$(PREFIX)/lib/$$($(1)_FORTRAN)"
	$$(call fortran_links,$(1),$$(DESTDIR)$$(PREFIX)/lib)
endef

$(foreach abi,$(FORTRAN_ABIS),$(eval $(call FORTRAN_RULES,$(abi))))

.PHONY: install-fortran
install-fortran: $(FORTRAN_ABIS:%=install-fortran-%)
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(PREFIX)/lib/covey/fortran"
	install -m 644 build/include/mpif.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 build/lib/covey/fortran/* "$(DESTDIR)$(PREFIX)/lib/covey/fortran"
