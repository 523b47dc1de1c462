"""Links what /compile gives, and calls it with scipy and numpy arrays, going by its header alone."""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse as sp

LIBC = ctypes.CDLL(None)
LIBC.free.argtypes = [ctypes.c_void_p]
ELEMENTS = {"f64": "f8", "f32": "f4", "i64": "i8", "index": "i8", "i32": "i4", "i8": "i1", "i1": "?", "c128": "c16"}
NUMBERS = {"double": "f8", "float": "f4", "int64_t": "i8", "int32_t": "i4", "int8_t": "i1", "bool": "?"}
NUMBERS["double _Complex"] = "c16"
MATRICES = {"csr": sp.csr_array, "csc": sp.csc_array}


class CompiledError(Exception):
    """Its argument is the status's name in the header, as SHAPE."""


class Vector:
    """A sparse one."""

    def __init__(self, size, coordinates, values):
        self.size, self.coordinates, self.values = size, coordinates, values

    def toarray(self):
        array = np.zeros(self.size, self.values.dtype)
        array[self.coordinates] = self.values
        return array


def take_array(address, count, dtype):
    array = np.frombuffer(ctypes.string_at(int(address), int(count) * np.dtype(dtype).itemsize), dtype)
    LIBC.free(int(address))
    return array.copy()


class Parameter:
    def __init__(self, declaration):
        constant, self.c_type, pointer, self.name = re.fullmatch(r"(const )?(.+?) (\*?)(\w+)", declaration).groups()
        self.is_pointer, self.is_result = bool(pointer), self.name.startswith("result")
        self.is_changed = self.is_pointer and not constant and not self.is_result
        tensor = re.fullmatch(r"sinter_([a-z]+)(\d*)_(\w+)", self.c_type)
        self.layout, self.rank = (tensor[1], int(tensor[2] or 0)) if tensor else (None, 0)
        self.dtype = ELEMENTS[tensor[3]] if tensor else NUMBERS[self.c_type]

    def pack(self, value):
        """The struct or number, and the arrays that it points to."""
        if not self.layout:
            return np.array([value], self.dtype), []
        if self.layout == "dense":
            sizes, structure, values = np.shape(value), [], value
        elif self.layout == "vector":
            sizes, structure, values = [value.size, len(value.values)], [value.coordinates], value.values
        else:
            value = value if value.format == self.layout else value.asformat(self.layout)
            sizes, structure, values = [*value.shape, len(value.data)], [value.indptr, value.indices], value.data
        arrays = [*(np.ascontiguousarray(each, "i8") for each in structure), np.ascontiguousarray(values, self.dtype)]
        return np.array([*sizes, *(array.ctypes.data for array in arrays)], "i8"), arrays

    def unpack(self, fields):
        if not self.layout:
            return fields.view(self.dtype)[0]
        if self.layout == "dense":
            shape = fields[: self.rank]
            return take_array(fields[self.rank], shape.prod(), self.dtype).reshape(shape)
        if self.layout == "vector":
            size, count, coordinates, values = fields[:4]
            return Vector(size, take_array(coordinates, count, "i8"), take_array(values, count, self.dtype))
        rows, columns, count, positions, coordinates, values = fields[:6]
        positions = take_array(positions, (rows if self.layout == "csr" else columns) + 1, "i8")
        arrays = take_array(values, count, self.dtype), take_array(coordinates, count, "i8"), positions
        return MATRICES[self.layout](arrays, shape=(rows, columns))


class Compiled:
    """`compiled.f(a, b)` gives the result, or a list of the results and then the changed arguments."""

    def __init__(self, daemon, ir=None, **query):
        self.header = daemon.post("/compile", {**query, "emit": "header"}, ir).ok().text
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "code.o").write_bytes(daemon.post("/compile", query, ir).ok().body)
            flags = ["-fopenmp"] * (query.get("parallel") == "openmp")
            link = ["cc", "-shared", "-Wl,--no-undefined,-z,text", "code.o", "-lm", *flags, "-o", "code.so"]
            subprocess.run(link, cwd=folder, check=True)
            self.library = ctypes.CDLL(f"{folder}/code.so")

    def parameters(self, name):
        listed = re.search(rf"^int {name}\((.*?)\)", self.header, re.MULTILINE)[1]
        return [Parameter(declaration) for declaration in listed.split(", ") if declaration != "void"]

    def __getattr__(self, name):
        parameters = self.parameters(name)

        def call(*arguments):
            inputs = [parameter for parameter in parameters if not parameter.is_result]
            packed = [parameter.pack(value) for parameter, value in zip(inputs, arguments, strict=True)]
            cells = [cell for cell, _ in packed] + [np.zeros(20, "i8") for _ in parameters[len(inputs) :]]
            pairs = list(zip(parameters, cells, strict=True))
            status = getattr(self.library, name)(
                *(
                    cell.ctypes if parameter.is_pointer else np.ctypeslib.as_ctypes_type(cell.dtype)(cell.item())
                    for parameter, cell in pairs
                )
            )
            if status:
                assert not any(cell.any() for cell in cells[len(inputs) :])
                raise CompiledError(re.search(rf"SINTER_COMPILED_(\w+) = {status},", self.header)[1])
            results = [parameter.unpack(cell) for parameter, cell in pairs if parameter.is_result]
            results += [parameter.unpack(cell) for parameter, cell in pairs if parameter.is_changed]
            return results[0] if len(results) == 1 else results

        return call
