# sinter-mlir, the only program that links LLVM. TOOLCHAIN=none leaves it out.
TOOLCHAIN ?= mlir
LLVM      ?= /usr/lib/llvm-22
# MLIR's headers are slow to compile and its libraries have no sanitizer, so all builds share one.
TOOLCHAIN_BUILD ?= build/toolchain

TOOLCHAIN_IS_ABSENT := sinter-mlir is left out, since the packages libmlir-22-dev and llvm-22-dev are not installed. \
                       Only the built-in optimizer will serve.
INSTALL_TOOLCHAIN := $(if $(filter none,$(TOOLCHAIN)),true,deploy/install-dependencies.sh toolchain || true)

ifeq ($(TOOLCHAIN),none)
else ifneq ($(words $(wildcard $(LLVM)/lib/libMLIRMlirOptMain.a $(LLVM)/include/llvm/Support/InitLLVM.h)),2)
.PHONY: toolchain-notice
all: toolchain-notice
toolchain-notice:
	@echo '$(TOOLCHAIN_IS_ABSENT)' >&2
else
TOOLCHAIN_PROGRAM := $(BUILD)/sinter-mlir
all: $(TOOLCHAIN_PROGRAM)
test-programs: $(BUILD)/tools/example-opt
endif

MLIR_OPT_MAIN_SYMBOL := _ZN4mlir11MlirOptMainEiPPcN4llvm9StringRefERNS_15DialectRegistryE
TOOLCHAIN_OBJECTS    := $(patsubst %,$(TOOLCHAIN_BUILD)/%.o,$(sort $(shell find server/toolchains/mlir -name '*.cpp')))
MLIR_LIBRARIES       := -L$(LLVM)/lib -lMLIR -lLLVM -Wl,-rpath,$(LLVM)/lib
# A fifth of a short request's time is malloc's. Without this package it is merely slower.
TOOLCHAIN_ALLOCATOR  := $(if $(wildcard /usr/lib/*/libmimalloc.so),-lmimalloc)

$(TOOLCHAIN_BUILD)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O1 -fno-exceptions -DNDEBUG -I. -isystem $(LLVM)/include -Wall -Wextra \
	    -Wno-missing-field-initializers $(if $(WERROR),-Werror) -DMLIR_OPT_MAIN_SYMBOL='"$(MLIR_OPT_MAIN_SYMBOL)"' \
	    $(CPPFLAGS) -MMD -MP -c $< -o $@

# mlir-opt's main also registers upstream's test dialect and passes, which are not in libMLIR.
$(TOOLCHAIN_BUILD)/sinter-mlir: $(TOOLCHAIN_OBJECTS) server/toolchains/toolchains.mk
	$(CXX) $(LDFLAGS) -Wl,--wrap=$(MLIR_OPT_MAIN_SYMBOL),--gc-sections,--strip-debug $(filter %.o,$^) \
	    $(LLVM)/lib/libMLIRMlirOptMain.a \
	    -Wl,--start-group $(wildcard $(LLVM)/lib/libMLIR*Test*.a) -Wl,--end-group \
	    -Wl,--no-as-needed $(TOOLCHAIN_ALLOCATOR) $(MLIR_LIBRARIES) -o $@

$(TOOLCHAIN_BUILD)/example-opt: $(TOOLCHAIN_BUILD)/tests/examples/example-opt.cpp.o
	$(CXX) $(LDFLAGS) $^ $(MLIR_LIBRARIES) -o $@

$(TOOLCHAIN_BUILD)/tests/examples/example-opt.cpp.o: CPPFLAGS += -Iserver/toolchains

$(BUILD)/sinter-mlir: $(TOOLCHAIN_BUILD)/sinter-mlir
	@mkdir -p $(@D)
	cp --remove-destination $< $@

$(BUILD)/tools/example-opt: $(TOOLCHAIN_BUILD)/example-opt
	@mkdir -p $(@D)
	cp --remove-destination $< $@

-include $(shell find $(TOOLCHAIN_BUILD) -name '*.d' 2>/dev/null)
