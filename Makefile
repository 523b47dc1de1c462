# `make run` and `make test` install what they need; plain `make` only builds.
VERSION  := 0.2.0
BUILD    ?= build
OPTIMIZE ?= -O2
PYTHON   ?= /usr/bin/python3
PEERS    ?= $(abspath $(BUILD))/peers

# The web page's two libraries, which are built into sinterd, and the folder with their packages' licences.
CODEMIRROR ?= /usr/share/javascript/codemirror
JSDIFF     ?= /usr/share/nodejs/diff
LICENCES   ?= /usr/share/doc

# SANITIZE=address,undefined or SANITIZE=thread; give each its own BUILD folder.
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral -Wno-missing-field-initializers \
            $(if $(WERROR),-Werror)
# No contraction into FMA: a result must not depend on the CPU that computed it.
COMMON_FLAGS := $(OPTIMIZE) -g1 -ffp-contract=off -fno-math-errno -fopenmp-simd -pthread -fvisibility=hidden -fPIC \
                $(WARNINGS) $(SANITIZER_FLAGS)
PREPROCESSOR := -I. -D_GNU_SOURCE -DSINTER_VERSION='"$(VERSION)"' $(CPPFLAGS)
# A sanitizer's tables have half a million pointers, which a movable program would relocate at every start.
LINK_FLAGS   := -pthread -Wl,--as-needed,--build-id $(SANITIZER_FLAGS) $(if $(SANITIZE),-no-pie) $(LDFLAGS)

CORE_LIBRARIES   := -larchive -lz -lbz2 -llzma -lzstd -ldeflate -lcsv -l:libstdc++.a -lm
DAEMON_LIBRARIES := -lmicrohttpd -luv -lcjson -lsqlite3 -lcrypto -lseccomp

# sinter-mlir links LLVM, so it is a program of its own: see toolchains.mk.
sources = $(filter-out server/toolchains/mlir/%,$(sort $(shell find $(1) -name '*.c' -o -name '*.cpp' 2>/dev/null)))
objects = $(patsubst %,$(BUILD)/objects/%.o,$(call sources,$(1)))

CORE_OBJECTS    := $(call objects,core)
SERVICE_OBJECTS := $(filter-out %/server/main.c.o,$(call objects,server api storage))
UNIT_TESTS      := $(patsubst %.c,$(BUILD)/%,$(shell find tests -name 'test_*.c'))
TEST_TOOLS      := $(patsubst tests/tools/%.c,$(BUILD)/tools/%,$(wildcard tests/tools/*.c))
BENCHMARKS      := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))
PROGRAMS        := $(BUILD)/sinterd $(BUILD)/sinter-opt $(BUILD)/sinter

.PHONY: all run test test-integration test-image test-kubernetes bench screenshot test-programs clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/libsinter.a $(PROGRAMS)

run:
	@deploy/install-dependencies.sh build
	@$(INSTALL_TOOLCHAIN)
	@$(MAKE) --no-print-directory -j$$(nproc) all
	$(BUILD)/sinterd $(FLAGS)

test:
	@deploy/install-dependencies.sh build test
	@$(INSTALL_TOOLCHAIN)
	@$(MAKE) --no-print-directory -j$$(nproc) test-programs
	SINTER_BUILD=$(BUILD) $(PYTHON) -m pytest --numprocesses=auto --ignore=tests/integration $(TESTS)

# With the real browser, proxy, cluster and package tools, which are much more to install.
test-integration:
	@deploy/install-dependencies.sh build test integration
	@$(INSTALL_TOOLCHAIN)
	@$(MAKE) --no-print-directory -j$$(nproc) all
	SINTER_BUILD=$(BUILD) $(PYTHON) -m pytest --numprocesses=auto --dist=loadfile tests/integration $(TESTS)

# Too slow for CI. docs/guides/deploying.md says what each covers.
test-image:
	@deploy/install-dependencies.sh image
	deploy/test-image.sh

test-kubernetes:
	deploy/test-kubernetes.sh $(abspath $(BUILD))/kubernetes

# Each line is one comparison of docs/reference/performance.md.
bench: export SINTER_BUILD = $(BUILD)
bench: export PYTHONPATH = tests:tests/support:clients/python
bench:
	@deploy/install-dependencies.sh build test bench
	@$(INSTALL_TOOLCHAIN)
	@deploy/install-peers.sh $(PEERS)
	@$(MAKE) --no-print-directory -j$$(nproc) all $(BENCHMARKS) $(TEST_TOOLS)
	$(PEERS)/bin/python tests/bench/caller.py
	$(PEERS)/bin/python tests/bench/compiled_products.py
	$(PEERS)/bin/python tests/bench/multiply.py $(BENCH)
	$(PEERS)/bin/python tests/bench/formats.py
	$(PEERS)/bin/python tests/bench/operations.py
	$(PYTHON) tests/bench/service.py
	$(PYTHON) tests/bench/optimizer.py
	$(BUILD)/bench/regions $$(nproc)

screenshot:
	@deploy/install-dependencies.sh build test integration
	@$(MAKE) --no-print-directory -j$$(nproc) $(BUILD)/sinterd
	SINTER_BUILD=$(BUILD) PYTHONPATH=tests:tests/support $(PYTHON) tests/tools/screenshot.py

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

clean:
	rm -rf $(BUILD)

$(BUILD)/objects/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(PREPROCESSOR) $(COMMON_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/objects/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fno-exceptions -fno-rtti $(PREPROCESSOR) $(COMMON_FLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

# musl's exp, sin and the like are linked into this one object, with their names hidden: glibc's differ by CPU.
MUSL ?= /usr/lib/$(shell uname -m)-linux-musl/libc.a
$(BUILD)/objects/core/numbers/elementary.c.o: core/numbers/elementary.c core/numbers/elementary.h
	@mkdir -p $(@D)
	$(CC) -std=c11 $(PREPROCESSOR) -O2 -ffp-contract=off -fno-math-errno -fvisibility=hidden -fPIC $(WARNINGS) \
	    -r -nostdlib $< $(MUSL) -o $@
	objcopy --wildcard --keep-global-symbol='elementary_*' $@

$(BUILD)/objects/api/static_files.c.o: openapi.yaml $(wildcard api/web/*) $(CODEMIRROR)/lib/codemirror.js \
                                       $(JSDIFF)/lib/index.mjs
$(BUILD)/objects/api/static_files.c.o: COMMON_FLAGS += -Wa,-I$(CODEMIRROR),-I$(JSDIFF),-I$(LICENCES)

# Appended, not replaced, since objects in different folders share names.
$(BUILD)/libsinter.a: $(CORE_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/libservice.a: $(SERVICE_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/sinterd: $(BUILD)/objects/server/main.c.o $(BUILD)/libservice.a $(BUILD)/libsinter.a
	$(CC) $(LINK_FLAGS) $^ $(DAEMON_LIBRARIES) $(CORE_LIBRARIES) -o $@

$(BUILD)/sinter-opt: $(call objects,clients/sinter-opt) $(BUILD)/libsinter.a
	$(CC) $(LINK_FLAGS) $^ $(CORE_LIBRARIES) -o $@

$(BUILD)/sinter: $(call objects,clients/sinter) $(BUILD)/libsinter.a
	$(CC) $(LINK_FLAGS) $^ -lcurl -lcjson $(CORE_LIBRARIES) -o $@

$(BUILD)/libtesting.a: $(call objects,tests/support)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/objects/tests/%.c.o $(BUILD)/libtesting.a $(BUILD)/libservice.a \
                  $(BUILD)/libsinter.a
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ -lcmocka $(DAEMON_LIBRARIES) $(CORE_LIBRARIES) -o $@

$(BENCHMARKS) $(TEST_TOOLS): $(BUILD)/%: $(BUILD)/objects/tests/%.c.o $(BUILD)/libsinter.a
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(CORE_LIBRARIES) -o $@

include tests/fuzz/fuzz.mk

include server/toolchains/toolchains.mk

include deploy/install.mk

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
