"""Compiled random chains print the runtime's bits, and leak nothing, whichever allocation fails."""

import os
import random
import subprocess

import pytest
from core.execute.programs import sinter_opt
from core.passes.lower.random_chains import COMPLEX, Function, module

COUNT = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "8"))
SIZE = 70  # past one word of a product's bitmap

DRIVER = r"""
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include "chains.h"

static long allocations_left = -1;
static int is_refused(void) { return allocations_left >= 0 && allocations_left-- == 0; }
void *__real_malloc(size_t), *__real_realloc(void *, size_t), *__real_tsearch(void *, void *, void *);
void *__wrap_malloc(size_t size) { return is_refused() ? NULL : __real_malloc(size); }
void *__wrap_realloc(void *old, size_t size) { return is_refused() ? NULL : __real_realloc(old, size); }
void *__wrap_tsearch(void *key, void *root, void *order) { return is_refused() ? NULL : __real_tsearch(key, root, order); }

#define FREE_vector(tensor) (free(tensor.coordinates), free(tensor.values))
#define FREE_csr(tensor) (free(tensor.positions), FREE_vector(tensor))
#define FREE_csc FREE_csr
CASES
int main(void) {
    int (*cases[])(void) = {NAMES};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) printf("%s\n-----\n", cases[at]() ? "failed" : "");
    if (!freopen("/dev/null", "w", stdout)) return 1;
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++)
        for (long allowed = 0;; allowed++) {
            allocations_left = allowed;
            int status = cases[at]();
            if (allocations_left >= 0) break;
            if (status != SINTER_COMPILED_MEMORY) return 1;
        }
}
"""  # noqa: E501
C_ELEMENTS = {"f64": "double", "f32": "float", COMPLEX: "double _Complex"}


class Case:
    """A random function, called on the same operands from IR and from C."""

    def __init__(self, seed):
        self.seed, self.function, self.random = seed, Function(seed, f"f{seed}"), random.Random(seed)
        self.operands = [self.entries(layout) for layout in self.function.layouts]

    def number(self):
        if self.function.is_integer:
            return self.random.randint(-3, 3)
        real, imaginary = (self.random.randint(-(2**20), 2**20) / 2**18 for _ in range(2))
        return complex(real, imaginary) if self.function.element == COMPLEX else real

    def entries(self, layout):
        """By the place in storage."""
        lines = range(1 if layout == "vector" else SIZE)
        share = 0.4 if layout == "vector" else 0.03
        return {(line, at): self.number() for line in lines for at in range(SIZE) if self.random.random() < share}

    def constant(self, number, layout, entries):
        element = self.function.element
        places = [
            list(place[1:] if layout == "vector" else place[:: -1 if layout == "csc" else 1]) for place in entries
        ]
        written = "({0.real:.20e}, {0.imag:.20e})" if element == COMPLEX else "{:.20e}" if element[0] == "f" else "{}"
        dense = f"tensor<{f'{SIZE}x' * len(places[0])}{element}>"
        return f"""%c{number} = arith.constant sparse<{places}, [{", ".join(map(written.format, entries.values()))}]> : {dense}
            %arg{number} = sparse_tensor.convert %c{number} : {dense} to {self.function.type(layout)}\n"""  # noqa: E501

    def ir(self):
        """The function and a caller that prints its result's bits."""
        function, layout = self.function, self.function.result_layout
        element, result = function.element, function.type(layout)
        tensors = [(f"%arg{number}", each) for number, each in enumerate(function.layouts)]
        names, types = function.signature(*tensors)
        bits = "i32" if element == "f32" else "i64" if element in C_ELEMENTS else element
        real = "f64" if element == COMPLEX else element
        shown = f"%bits = arith.bitcast %x : {real} to {bits}"
        if element in C_ELEMENTS:
            part = f"%part = complex.im %x : {element}" if element == COMPLEX else f"%part = arith.negf %x : {real}"
            shown = f"""{part}
                %zero = arith.constant 0.0 : {real}
                %nan = arith.cmpf uno, %part, %part : {real}
                %number = arith.select %nan, %zero, %part : {real}
                %bits = arith.bitcast %number : {real} to {bits}"""
        return f"""{function.text.replace("func.func", "func.func private", 1)}
            func.func @show{self.seed}({", ".join(map(function.typed, tensors))}) -> {result} {{
              %result = call @f{self.seed}({names}) : ({types}) -> {result}
              %shown = graphblas.apply_generic %result : {result} to {function.type(layout, bits)} {{
              ^bb0(%x: {element}):
                {shown}
                graphblas.yield transform_out %bits : {bits} }}
              graphblas.print_tensor %shown {{level = 5}} : {function.type(layout, bits)}
              return %result : {result} }}\n"""

    def by_runtime(self, exact):
        function = self.function
        names, types = function.signature(*((f"%arg{at}", layout) for at, layout in enumerate(function.layouts)))
        constants = "".join(map(self.constant, range(4), function.layouts, self.operands))
        call = f"%result = call @show{self.seed}({names}) : ({types}) -> {function.type(function.result_layout)}"
        done = sinter_opt(
            module([self.ir(), f"func.func @main() {{ {constants} {call}\nreturn }}"], exact), "--run=main"
        )
        assert done.returncode == 0 or "overflow" in done.stderr or "zero" in done.stderr or "empty" in done.stderr
        return done.stdout if done.returncode == 0 else None

    def in_c(self):
        element = self.function.element
        suffix, c_type = element.replace(COMPLEX, "c128"), C_ELEMENTS.get(element, f"int{element[1:]}_t")
        lines, frees = [], [f"FREE_{self.function.result_layout}(result);"]
        for number, (layout, entries) in enumerate(zip(self.function.layouts, self.operands, strict=True)):
            positions = ", ".join(str(sum(line < end for line, _ in entries)) for end in range(SIZE + 1))
            values = ", ".join(f"{value.real} + {value.imag} * I" for value in entries.values())
            lines.append(f"static const {c_type} values{number}[] = {{{values}}};")
            head = (
                f"{SIZE}, {len(entries)}"
                if layout == "vector"
                else f"{SIZE}, {SIZE}, {len(entries)}, (int64_t[]){{{positions}}}"
            )  # noqa: E501
            arrays = f"(int64_t[]){{{', '.join(str(at) for _, at in entries)}}}, ({c_type} *)values{number}"
            lines.append(f"sinter_{layout}_{suffix} arg{number} = {{{head}, {arrays}}};")
            frees.append(f"if (arg{number}.values != values{number}) FREE_{layout}(arg{number});")
        lines.append(f"sinter_{self.function.result_layout}_{suffix} result;")
        lines.append(f"int status = show{self.seed}(&arg0, &arg1, &arg2, &arg3, &result);")
        return "\n".join([f"int case{self.seed}(void) {{", *lines, "if (!status) {", *frees, "}", "return status; }"])


@pytest.mark.parametrize(("exact", "parallel"), [(False, "none"), (True, "openmp")])
def test_random_chains(daemon, tmp_path, exact, parallel):
    cases = [Case(1000 + 2 * number + exact) for number in range(COUNT)]
    ir = module([case.ir() for case in cases], exact)
    query = {"parallel": parallel, "passes": "graphblas-fuse" + ",graphblas-lower{threads=0 block-work=40}" * exact}
    for name, emit in [("chains.o", "object"), ("chains.h", "header")]:
        (tmp_path / name).write_bytes(daemon.post("/compile", {**query, "emit": emit}, ir).ok().body)
    driver = DRIVER.replace("CASES", "\n".join(case.in_c() for case in cases))
    (tmp_path / "main.c").write_text(driver.replace("NAMES", ", ".join(f"case{case.seed}" for case in cases)))
    flags = ["-fsanitize=address", "-Wl,--wrap=malloc,--wrap=realloc,--wrap=tsearch", *["-fopenmp"] * exact]
    subprocess.run(["cc", "-Werror", "main.c", "chains.o", "-lm", *flags], cwd=tmp_path, check=True)
    environment = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
    done = subprocess.run([tmp_path / "a.out"], env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr[:3000]
    printed = [None if text.endswith("failed") else text for text in done.stdout.split("\n-----\n")[:-1]]
    expected = [case.by_runtime(exact) for case in cases]
    assert [case.seed for case, ours, theirs in zip(cases, printed, expected, strict=True) if ours != theirs] == []
    assert expected.count(None) <= COUNT // 2
