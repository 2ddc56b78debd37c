# Runs Covey beside Open MPI, MPICH and Intel MPI, which bench/compare installs with micromamba.
#
#   make bench [RANKS=8] [ROWS='pingpong allreduce'] [TCP=1] [ALLOC=1] [ROUNDS=3]
#
# bench-go times the Go interface alone, and bench-c the C interface. The latter
# also takes SOURCE=extras (what the yardstick leaves out), programs, windows or io.

RANKS ?= 2
ROUNDS ?= 5
SOURCE ?= yardstick
BENCH_DIR := $(CURDIR)/build/bench
BENCH_LAUNCH := -n $(RANKS) $(if $(TCP),--tcp --plaintext)
COMPARE := $(if $(ALLOC),YARDSTICK_ALLOC_MEM=1) bench/compare --by-cache --rounds $(ROUNDS) -n $(RANKS) $(if $(TCP),--tcp)
GO_CANDIDATE := --candidate '"$(BENCH_DIR)/bin/covey" bench $(BENCH_LAUNCH) $(if $(ALLOC),--alloc)'
C_CANDIDATE := --source bench/$(SOURCE).c --candidate '"$(BENCH_DIR)/bin/mpiexec" $(BENCH_LAUNCH) "$(BENCH_DIR)/$(SOURCE)"'

.PHONY: bench bench-go bench-c bench-programs

bench: bench-programs
	$(COMPARE) $(GO_CANDIDATE) $(C_CANDIDATE) $(ROWS)

bench-go: bench-programs
	$(COMPARE) $(GO_CANDIDATE) $(ROWS)

bench-c: bench-programs
	$(COMPARE) $(C_CANDIDATE) $(ROWS)

bench-programs:
	$(MAKE) install PREFIX="$(BENCH_DIR)"
	"$(BENCH_DIR)/bin/mpicc" -O2 -pthread bench/$(SOURCE).c -o "$(BENCH_DIR)/$(SOURCE)"
