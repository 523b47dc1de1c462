# `make fuzz` runs each libFuzzer target in turn; `make fuzz FUZZ=ir FUZZ_SECONDS=60` runs one. Findings land in build/fuzz.
FUZZ         ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_BUILD   := build/fuzz

.PHONY: fuzz fuzzers
fuzzers:
	@deploy/install-dependencies.sh build test fuzz
	@$(MAKE) --no-print-directory -j$$(nproc) CC=clang CXX=clang++ BUILD=$(FUZZ_BUILD) OPTIMIZE=-O1 WARNINGS=-w \
	    SANITIZE=address,undefined,fuzzer-no-link $(FUZZ:%=$(FUZZ_BUILD)/fuzz_%)
	$(PYTHON) tests/fuzz/seeds.py $(FUZZ_BUILD)/corpus

fuzz: fuzzers
	for target in $(FUZZ); do \
	    $(FUZZ_BUILD)/fuzz_$$target -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=30 \
	        -artifact_prefix=$(FUZZ_BUILD)/$$target- $(FUZZ_BUILD)/corpus/$$target || exit; \
	done

$(BUILD)/fuzz_%: $(BUILD)/objects/tests/fuzz/fuzz_%.c.o $(BUILD)/libsinter.a
	$(CC) $(LINK_FLAGS) -fsanitize=fuzzer $^ $(CORE_LIBRARIES) -o $@
