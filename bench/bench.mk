# Runs Covey beside Open MPI, MPICH and Intel MPI, which bench/compare installs with micromamba.
#
#   make bench [RANKS=8] [ROWS='halo allreduce'] [SEED=3] [TCP=1] [PLAINTEXT=1] [ALLOC=1] [ROUNDS=3]
#
# bench-go times the Go interface alone, and bench-c the C interface. The latter
# also takes SOURCE=programs or SOURCE=io. bench-fortran times mpif.h and mpi_f08,
# beside the peers' mpif.h, and bench-calls what a call from Fortran or through a front adds to one from C.
# bench-ofi runs everybody over one PROVIDER of the peers' libfabric, and then Covey beside fi_pingpong.
# bench-memory counts the memory of a job whose ranks have all talked, beside Open MPI.
# bench-dist sorts and counts words with package dist, beside the standard library, mpi4py and Dask. SCALE=0.1 shortens it.

RANKS ?= 2
ROUNDS ?= 5
SOURCE ?= patterns/main
# Unless a seed is given, each run has new sizes.
ifndef SEED
SEED := $(shell date +%s)
endif
BENCH_DIR := $(CURDIR)/build/bench
BENCH_LAUNCH := -n $(RANKS) $(if $(TCP),--tcp) $(if $(PLAINTEXT),--plaintext)
COMPARE := PATTERNS_SEED=$(SEED) $(if $(ALLOC),PATTERNS_ALLOC=1) \
	bench/compare --rounds $(ROUNDS) -n $(RANKS) $(if $(TCP),--tcp)
GO_CANDIDATE := --candidate Go '"$(BENCH_DIR)/bin/covey" bench $(BENCH_LAUNCH) --seed $(SEED) $(if $(ALLOC),--alloc)'
CANDIDATE = --candidate $(1) '"$(BENCH_DIR)/bin/mpiexec" $(BENCH_LAUNCH) "$(BENCH_DIR)/$(2)"'
C_CANDIDATE := $(call CANDIDATE,C,program)
IN_BENCH_DIR := cd "$(BENCH_DIR)" &&

.PHONY: bench bench-go bench-c bench-fortran bench-calls bench-memory bench-dist bench-ofi bench-install bench-programs

bench: bench-programs
	$(COMPARE) --source bench/$(SOURCE).c $(GO_CANDIDATE) $(C_CANDIDATE) $(ROWS)
	$(MAKE) -o bench-install bench-fortran SEED=$(SEED)

bench-go: bench-programs
	$(COMPARE) --source bench/$(SOURCE).c $(GO_CANDIDATE) $(ROWS)

bench-c: bench-programs
	$(COMPARE) --source bench/$(SOURCE).c $(C_CANDIDATE) $(ROWS)

bench-fortran: bench-install
	$(IN_BENCH_DIR) bin/mpicc -O2 -c "$(CURDIR)/bench/patterns/fortran.c" -o driver.o
	$(IN_BENCH_DIR) bin/mpifort -O2 -pthread driver.o "$(CURDIR)/bench/patterns/fortran.F90" -o program-mpif
	$(IN_BENCH_DIR) bin/mpifort -O2 -pthread driver.o "$(CURDIR)/bench/patterns/fortran.F90" -o program-f08 -DF08
	$(COMPARE) --source bench/patterns/fortran.c $(call CANDIDATE,mpif.h,program-mpif) $(call CANDIDATE,mpi_f08,program-f08) $(ROWS)

# With Debian's modules for a front, if they are installed. The buffers and sentinels must not be the library's own.
fortran_loops = if command -v mpifort.$1 >/dev/null; then \
	mpifort.$1 -O2 -fPIC -w -c bench/calls.F90 -o "$(BENCH_DIR)/$1-mpi.o" && \
	mpifort.$1 -O2 -fPIC -c bench/calls.F90 -o "$(BENCH_DIR)/$1-f08.o" -DF08 && \
	$(CC) -shared -Wl,--no-define-common "$(BENCH_DIR)/$1-mpi.o" "$(BENCH_DIR)/$1-f08.o" $(FORTRAN_LIBRARY_$1) -o "$(BENCH_DIR)/calls-$1-fortran.so"; fi

bench-calls: bench-install
	$(foreach front,$(FRONTS),$(call fortran_loops,$(front)) &&) true
	"$(BENCH_DIR)/bin/mpicc" -O2 -shared -fPIC bench/calls_loop.c -o "$(BENCH_DIR)/calls-standard.so"
	$(foreach front,$(FRONTS),$(CC) -O2 -shared -fPIC -Ibuild/front/$(front) -Icapi/front/$(front) bench/calls_loop.c \
		$(call front_library,$(front)) -o "$(BENCH_DIR)/calls-$(front).so" &&) true
	$(IN_BENCH_DIR) bin/mpicc -O2 -c "$(CURDIR)/bench/calls.c" -o calls.o
	$(IN_BENCH_DIR) bin/mpifort -O2 -c "$(CURDIR)/bench/calls.F90" -o calls-f08.o -DF08
	$(IN_BENCH_DIR) bin/mpifort -O2 -rdynamic calls.o calls-f08.o "$(CURDIR)/bench/calls.F90" -o calls
	$(IN_BENCH_DIR) bin/mpiexec -n 1 ./calls && bin/mpiexec -n 2 ./calls

bench-memory: bench-install
	"$(BENCH_DIR)/bin/mpicc" -O2 bench/memory.c -o "$(BENCH_DIR)/memory"
	bench/compare --source bench/memory.c -n $(RANKS) --show openmpi $(call CANDIDATE,Covey,memory)

SCALE ?= 1

bench-dist: ROUNDS = 3
bench-dist:
	bench/dist/compare -n $(RANKS) --rounds $(ROUNDS) --seed $(SEED) --scale $(SCALE)

PROVIDER ?= tcp
PEERS_LIBFABRIC := $(HOME)/.cache/covey-peers/mpich/lib/libfabric.so.1
OVER_OFI = "$(BENCH_DIR)/bin/mpiexec" --network "ofi:$(PROVIDER)" --libfabric "$(PEERS_LIBFABRIC)" --shared-memory=false

bench-ofi: bench-programs
	$(GO) build -o "$(BENCH_DIR)/ofi" ./bench/ofi
	"$(BENCH_DIR)/bin/mpicc" -O2 bench/pingpong.c -o "$(BENCH_DIR)/pingpong"
	$(COMPARE) --ofi '$(PROVIDER)' --candidate Go '$(OVER_OFI) -n $(RANKS) "$(BENCH_DIR)/ofi" -seed $(SEED)' \
		--candidate C '$(OVER_OFI) -n $(RANKS) "$(BENCH_DIR)/program"' $(ROWS)
	bench/compare-fi-pingpong '$(PROVIDER)' "$(PEERS_LIBFABRIC)" $(ROUNDS) '$(OVER_OFI) -n 2 "$(BENCH_DIR)/pingpong"'

bench-install:
	$(MAKE) install PREFIX="$(BENCH_DIR)"

bench-programs: bench-install
	"$(BENCH_DIR)/bin/mpicc" -O2 -pthread bench/$(SOURCE).c -o "$(BENCH_DIR)/program"
