"""A value is changed in place only where nothing can tell, and then a step costs what it changes.

The loops at the end would run out of time if each step passed over its large operand."""

import re

import numpy as np
import pytest
from core.execute.programs import ENCODINGS, first_error, output_of
from core.execute.test_chains import Program, agrees

from core.execute import dense_oracle as oracle

SIZE, STEPS = 9, 120


class VectorProgram(Program):
    """Keeps a few vectors, any of which an op may read, write, or have as its mask, also all at once."""

    def __init__(self, seed):
        super().__init__(seed)
        self.element = self.random.choice(["f64", "i64", "i8"])
        self.vectors = [self.vector(SIZE, self.element) for _ in range(4)]
        self.graph = self.operand((SIZE, SIZE), self.element)

    def any(self):
        return self.random.choice(self.vectors)

    def keep(self, vector, in_place_of=None):
        self.vectors[self.vectors.index(in_place_of or self.any())] = vector

    def masking(self):
        """The mask as a list of none or one, its attribute, and what it leaves of some entries."""
        masks, complement = [self.any()] * self.random.randint(0, 1), self.random.random() < 0.5
        entries = dict(masks[0].entries) if masks else {}

        def inside(of, turned=False):
            return oracle.masked(of, entries, (complement or not masks) != turned)

        return masks, f"mask_complement = {str(complement and bool(masks)).lower()}", inside

    def change(self):
        source, target, (masks, attributes, inside) = self.any(), self.any(), self.masking()
        name, replaces = self.random.choice([None, "plus", "first", "min"]), self.random.random() < 0.15
        attributes += f", replace = {str(replaces).lower()}" + (f', accumulate_operator = "{name}"' if name else "")
        mask_name, mask_type = (f"({masks[0].name})", f"({masks[0].type})") if masks else ("", "")
        self.lines.append(
            f"graphblas.update {source.name} -> {target.name}{mask_name} {{{attributes}}}"
            f" : {source.type} -> {target.type}{mask_type}"
        )
        merged = united(target.entries, source.entries, name) if name else source.entries
        target.entries = ({} if replaces else inside(target.entries, turned=True)) | inside(merged)

    def merge(self):
        left, right, (masks, attributes, inside) = self.any(), self.any(), self.masking()
        op, name = self.random.choice(["union", "union", "intersect"]), self.random.choice(["plus", "first", "second"])
        entries = inside(united(left.entries, right.entries, name))
        if op == "intersect":
            entries = {at: value for at, value in entries.items() if at in left.entries and at in right.entries}
        attributes += f', {op}_operator = "{name}"'
        result = self.make(op, [left, right, *masks], left.like(entries), attributes, grouped=True)
        self.keep(result, self.random.choice([left, right, None]))

    def select_by_mask(self):
        x, mask, complement = self.any(), self.any(), self.random.random() < 0.5
        result = x.like(oracle.masked(x.entries, mask.entries, complement))
        self.keep(self.make("select_mask", [x, mask], result, f"mask_complement = {str(complement).lower()}"))

    def multiply(self):
        x, (masks, attributes, inside) = self.any(), self.masking()
        add, operator = self.random.choice(["plus", "any", "min"]), self.random.choice(["first", "second", "minus"])
        if self.random.random() < 0.5:
            operands, row = [x, self.graph], x.by_rows()
            entries = oracle.multiply(row, self.graph.entries, (1, SIZE, SIZE), add, operator)
        else:
            operands, column = [self.graph, x], oracle.transpose(x.by_rows())
            entries = oracle.multiply(self.graph.entries, column, (SIZE, SIZE, 1), add, operator)
        result = x.like(inside({(i + j, i + j): value for (i, j), value in entries.items()}))
        attributes += f', semiring = "{add}_{operator}"'
        self.keep(self.make("matrix_multiply", operands + masks, result, attributes, grouped=True))

    def copy(self):
        x = self.any()
        copy = x.like(x.entries)
        copy.name = self.emit(f"graphblas.dup {x.name} : {x.type}")
        self.keep(copy)

    def refresh(self):
        self.keep(self.vector(SIZE, self.element))

    def look(self):
        x = self.any()
        self.print_tensor(x)
        count = self.emit(f"graphblas.num_vals {x.name} : {x.type}")
        self.print_scalar(self.emit(f"arith.index_cast {count} : index to i64"), "i64", np.int64(len(x.entries)))


def united(left, right, name):
    return left | right | {at: oracle.BINARY[name](left[at], right[at]) for at in left.keys() & right.keys()}


@pytest.mark.parametrize("seed", range(30))
def test_ops_on_shared_vectors_agree_with_dictionaries(seed):
    with np.errstate(all="ignore"):
        program = VectorProgram(seed)
        steps = [program.change] * 4 + [program.merge, program.look] * 2
        steps += [program.select_by_mask, program.multiply, program.copy, program.refresh]
        for _ in range(STEPS):
            program.random.choice(steps)()
    text = "\n".join([ENCODINGS, "func.func @main() {", *program.lines, "return }"])
    for passes in [], ["--graphblas-structuralize", "--graphblas-fuse"]:
        printed = output_of(text, *passes, "--run=main").split("=")[1:]
        for number, (result, expected) in enumerate(zip(printed, program.expected, strict=True)):
            words = re.findall(r"_|-?\d+", result)
            assert len(words) == len(expected) and all(map(agrees, words, expected)), (number, result, expected)


LENGTH, ROUNDS = 2_000_000, 10_000
HEAD = f"""{ENCODINGS}
!V = tensor<?xi64, #CV>
!M = tensor<?x?xi64, #CSR>
!row = tensor<{LENGTH}xi64>
"""
CONSTANTS = f"""
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %length = arith.constant {LENGTH} : index
  %rounds = arith.constant {ROUNDS} : index
  %one = arith.constant 1 : i64
  %true = arith.constant true
"""
FRONTIER = """
    %position = tensor.from_elements %at : tensor<1x1xindex>
    %value = tensor.from_elements %one : tensor<1xi64>
    %small = graphblas.from_coo %position, %value[%length] : tensor<1x1xindex>, tensor<1xi64> to !V
"""


def over_vectors(step, attributes=""):
    """`step` has a vector of one entry, one that lacks only the first, and a matrix with that as its diagonal."""
    return f"""{HEAD} module attributes {{{attributes}}} {{ func.func @main() -> i64 {{ {CONSTANTS}
      %first = scf.execute_region -> !V {{
        %at = arith.constant 0 : index {FRONTIER}
        scf.yield %small : !V
      }}
      %start = graphblas.uniform_complement %first, %one : !V, i64 to !V
      %graph = graphblas.diag %start : !V to !M
      %end = scf.for %at = %c0 to %rounds step %c1 iter_args(%large = %start) -> !V {{ {FRONTIER}
        {step}
        scf.yield {"%next" if "%next" in step else "%large"} : !V
      }}
      %sum = graphblas.reduce_to_scalar %end {{aggregator = "plus"}} : !V to i64
      return %sum : i64
    }} }}"""


ADD = '\ngraphblas.update %new -> %large {accumulate_operator = "plus"} : !V -> !V'


@pytest.mark.parametrize(
    ("step", "gain"),
    [
        ("%new = graphblas.dup %small : !V" + ADD, ROUNDS),
        ("graphblas.update %small -> %large(%small) : !V -> !V(!V)", 1),
        ('%next = graphblas.union %small, %large {union_operator = "plus"} : (!V, !V) to !V', ROUNDS),
        ('%new = graphblas.intersect %large, %small {intersect_operator = "times"} : (!V, !V) to !V' + ADD, ROUNDS - 1),
        (
            "%new = graphblas.dup %small : !V\n"
            "graphblas.update %small -> %new(%large) {replace = true, mask_complement = true} : !V -> !V(!V)" + ADD,
            1,
        ),
        (
            '%new = graphblas.union %small, %small, %large {union_operator = "first"} : (!V, !V, !V) to !V' + ADD,
            ROUNDS - 1,
        ),
        ("%new = graphblas.select_mask %large, %small : !V, !V to !V" + ADD, ROUNDS - 1),
        ("%new = graphblas.select_mask %small, %large {mask_complement = true} : !V, !V to !V" + ADD, 1),
    ],
)
def test_a_step_costs_its_small_vector(step, gain):
    assert int(output_of(over_vectors(step), "--run=main")) == LENGTH - 1 + gain


@pytest.mark.parametrize("attributes", ["", "graphblas.exact_integers"])
@pytest.mark.parametrize(("operands", "types"), [("%small, %graph", "!V, !M"), ("%graph, %small", "!M, !V")])
def test_a_product_costs_its_frontier(operands, types, attributes):
    step = f'%new = graphblas.matrix_multiply {operands}, %large {{semiring = "plus_times"}} : ({types}, !V) to !V'
    assert int(output_of(over_vectors(step + ADD, attributes), "--run=main")) == LENGTH - 1 + ROUNDS - 1


def test_a_short_exact_product_does_not_wrap():
    step = """%huge = arith.constant 4611686018427387904 : i64
      %two = arith.constant 2 : i64
      %scaled = graphblas.apply %small, %huge {apply_operator = "times"} : (!V, i64) to !V
      %twos = graphblas.apply %graph, %two {apply_operator = "times"} : (!M, i64) to !M
      %new = graphblas.matrix_multiply %scaled, %twos {semiring = "plus_times"} : (!V, !M) to !V"""
    assert first_error(over_vectors(step, "graphblas.exact_integers"), "--run=main").startswith("integer overflow")


INSERT = "tensor.insert %one into %row[%at] : !row"
FILLING = {
    "if": f"%next = scf.if %true -> !row {{ %put = {INSERT} scf.yield %put : !row }} else {{ scf.yield %row : !row }}",
    "call": "%next = func.call @put(%one, %row, %at) : (i64, !row, index) -> !row",
    "for": f"""%next = scf.for %once = %c0 to %c1 step %c1 iter_args(%inner = %row) -> !row {{
        %put = {INSERT.replace("%row", "%inner")} scf.yield %put : !row }}""",
    "while": f"""%next = scf.while (%inner = %row) : (!row) -> !row {{
        %false = arith.constant false
        %put = {INSERT.replace("%row", "%inner")} scf.condition(%false) %put : !row
      }} do {{ ^bb0(%again: !row): scf.yield %again : !row }}""",
    "branch": f"""%next = scf.execute_region -> !row {{ cf.cond_br %true, ^put, ^keep
      ^put: %put = {INSERT} scf.yield %put : !row
      ^keep: scf.yield %row : !row }}""",
    "blocks": "%next = func.call @put_if(%true, %one, %row, %at) : (i1, i64, !row, index) -> !row",
}


def filling(step, rounds, added="%next"):
    """Sums the element at each position, in the tensor that has been filled there or in the one before."""
    return f"""{HEAD}
    func.func @put(%one: i64, %row: !row, %at: index) -> !row {{ %put = {INSERT} return %put : !row }}
    func.func @put_if(%wanted: i1, %one: i64, %row: !row, %at: index) -> !row {{
      cf.cond_br %wanted, ^put, ^end(%row : !row)
    ^put: %put = {INSERT}
      cf.br ^end(%put : !row)
    ^end(%result: !row): return %result : !row
    }}
    func.func @main() -> i64 {{ {CONSTANTS.replace(f"constant {ROUNDS}", f"constant {rounds}")}
      %zero = arith.constant 0 : i64
      %empty = tensor.empty() : !row
      %end:2 = scf.for %at = %c0 to %rounds step %c1 iter_args(%row = %empty, %sum = %zero) -> (!row, i64) {{
        {step}
        %element = tensor.extract {added}[%at] : !row
        %more = arith.addi %sum, %element : i64
        scf.yield %next, %more : !row, i64
      }}
      return %end#1 : i64
    }}"""


@pytest.mark.parametrize("way", FILLING)
def test_an_insertion_copies_only_what_is_read_again(way):
    assert int(output_of(filling(FILLING[way], 10 * ROUNDS), "--run=main")) == 10 * ROUNDS
    assert int(output_of(filling(FILLING[way], 3, added="%row"), "--run=main")) == 0


@pytest.mark.parametrize(
    "loop",
    [
        "%end:2 = scf.for %at = %c0 to %three step %c1 iter_args(%carried = %row, %sum = %one) -> (!row, i64) {"
        " BODY scf.yield %put, %more : !row, i64 }\n return %end#1 : i64",
        """cf.br ^again(%c0, %one : index, i64)
        ^again(%at: index, %sum: i64): BODY
          %next = arith.addi %at, %c1 : index
          %repeats = arith.cmpi ult, %next, %three : index
          cf.cond_br %repeats, ^again(%next, %more : index, i64), ^end
        ^end: return %more : i64""",
    ],
)
def test_a_tensor_from_outside_a_loop_stays_as_it_is(loop):
    body = """%old = tensor.extract %row[%c0] : !row
      %more = arith.addi %sum, %old : i64
      %put = scf.if %true -> !row { %in = tensor.insert %one into %row[%c0] : !row scf.yield %in : !row }
        else { scf.yield %row : !row }"""
    text = f"""{HEAD} func.func @main() -> i64 {{ {CONSTANTS}
      %three = arith.constant 3 : index
      %row = tensor.empty() : !row
      {loop.replace("BODY", body)} }}"""
    assert int(output_of(text, "--run=main")) == 1
