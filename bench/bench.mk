# Runs Covey beside Open MPI, MPICH and Intel MPI, which bench/compare installs with micromamba.
#
#   make bench [RANKS=8] [ROWS='pingpong allreduce'] [TCP=1] [ALLOC=1]
#
# bench-go times the Go interface alone, and bench-c the C interface. The latter
# also takes SOURCE=extras (what the yardstick leaves out) or SOURCE=programs.

RANKS ?= 2
SOURCE ?= yardstick
BENCH_DIR := $(CURDIR)/build/bench
BENCH_LAUNCH := -n $(RANKS) $(if $(TCP),--tcp --plaintext)
COMPARE := $(if $(ALLOC),YARDSTICK_ALLOC_MEM=1) bench/compare -n $(RANKS) $(if $(TCP),--tcp)
COMPARE_GO := $(COMPARE) --candidate '"$(BENCH_DIR)/bin/covey" bench $(BENCH_LAUNCH) $(if $(ALLOC),--alloc)' $(ROWS)
COMPARE_C := $(COMPARE) --source bench/$(SOURCE).c --candidate '"$(BENCH_DIR)/bin/mpiexec" $(BENCH_LAUNCH) "$(BENCH_DIR)/$(SOURCE)"' $(ROWS)

.PHONY: bench bench-go bench-c bench-programs

# One recipe, so that make -j never times two things at once.
bench: bench-programs
	$(COMPARE_GO)
	$(COMPARE_C)

bench-go: bench-programs
	$(COMPARE_GO)

bench-c: bench-programs
	$(COMPARE_C)

bench-programs:
	$(MAKE) install PREFIX="$(BENCH_DIR)"
	"$(BENCH_DIR)/bin/mpicc" -O2 -pthread bench/$(SOURCE).c -o "$(BENCH_DIR)/$(SOURCE)"
