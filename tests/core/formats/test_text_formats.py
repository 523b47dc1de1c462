"""Matrix Market, FROSTT and JSON as they arrive. In the tables, `|` ends a line and expected indices are 0-based."""

import pytest


def banner(field="real", symmetry="general", layout="coordinate", kind="matrix"):
    return f"%%MatrixMarket {kind} {layout} {field} {symmetry}|"


def lines(text):
    return text.replace("|", "\n")


REAL, INTEGER, PATTERN, COMPLEX = (banner(field) for field in ("real", "integer", "pattern", "complex"))
SYMMETRIC, SKEW = banner(symmetry="symmetric"), banner(symmetry="skew-symmetric")
BODY = "2 3 2|2 1 -2.5|1 3 4|"
CLEAN = {"shape": [2, 3], "type": "f64", "data": [[0, 2, 4], [1, 0, -2.5]], "notes": ""}
MARKER = "# extended FROSTT format|"


def typed(name, field="integer", symmetry="general"):
    return f"{banner(field, symmetry)}%%GraphBLAS type {name}|"


SPELLINGS = {
    "clean": REAL + BODY,
    "crlf": (REAL + BODY).replace("|", "\r\n"),
    "cr": (REAL + BODY).replace("|", "\r"),
    "tabs": (REAL + BODY).replace(" ", "\t"),
    "indented": "  " + (REAL + "% note|" + BODY).replace("|", " |\t "),
    "repeated blanks": (REAL + BODY).replace(" ", "   "),
    "no final newline": REAL + BODY[:-1],
    "bom": "\ufeff" + REAL + BODY,
    "comment with accents": REAL + "% Größe, 行列|" + BODY,
    "long comment": REAL + "%" + "x" * 200_000 + "|" + BODY,
    "single percent": REAL[1:] + BODY,
    "upper case": REAL.upper() + BODY,
    "lower case": REAL.lower() + BODY,
    "banner after a comment": "|% made by hand|" + REAL + BODY,
    "comment naming the format": REAL + "%MatrixMarket file from a script|" + BODY,
    "double": banner("double") + BODY,
    "float": banner("float") + BODY,
    "blanks and comments among entries": REAL + "|2 3 2||2 1 -2.5|% more|  |1 3 4||%end",
    "whole sizes and indices": REAL + "2.0 3e0 +2|2.0 1e+00 -2.5|0.1e1 30e-1 4|",
    "frostt": MARKER + "2 2|2 3|2 1 -2.5|1 3 4|",
    "json": '{"shape": [2, 3], "type": "f64", "data": [[1, 0, -2.5], [0, 2, 4]]}',
    "json in another order": ' {"data":[[1,0,-25e-1],|[0,2,4]],"notes":["a \\"]\\\\",{}],"shape":[2,3]}|',
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling_changes_nothing(converter, name):
    assert converter.read(lines(SPELLINGS[name])) == CLEAN


def test_comments_are_never_decoded(converter):
    assert converter.read(lines(REAL + "% caf\xe9|" + BODY).encode("latin-1")) == CLEAN


DUPLICATED = "2 2 4|1 1 5|2 2 1|1 1 2|1 1 3|"

# content, options, shape, type, entries, words of the note
MARKET = [
    ("2 3 2|2 1 -2.5|1 3 4|", "", [2, 3], "f64", CLEAN["data"], "no banner"),
    ("2 2 2|2 1 1|1 2 3|", "", [2, 2], "f64", [[0, 1, 3], [1, 0, 1]], "no banner"),
    ("2 2 1|2 2 1|", "", [2, 2], "f64", [[1, 1, 1]], "no banner"),
    (banner("unsigned-integer") + "1 1 1|1 1 18446744073709551615|", "", [1, 1], "u64", [[0, 0, 2**64 - 1]], ""),
    (COMPLEX + "1 2 1|1 2 1.5 -2|", "", [1, 2], "c128", [[0, 1, 1.5, -2]], ""),
    (typed("float") + "1 1 1|1 1 inf|", "", [1, 1], "f32", [[0, 0, "inf"]], ""),
    (typed("uint8_t", "real") + "1 1 1|1 1 255|", "", [1, 1], "i32", [[0, 0, 255]], ""),
    (typed("int8_t") + "1 1 1|1 1 -128|", "", [1, 1], "i8", [[0, 0, -128]], ""),
    (typed("double complex", "complex") + "1 1 1|1 1 1 2|", "", [1, 1], "c128", [[0, 0, 1, 2]], ""),
    (REAL + "%%GraphBLAS comment|1 1 1|1 1 2|", "", [1, 1], "f64", [[0, 0, 2]], ""),
    (banner(kind="vector") + "3 2|3 7|1 5|", "", [3, 1], "f64", [[0, 0, 5], [2, 0, 7]], ""),
    (banner(kind="vector", layout="array") + "2|0|7|", "shape=2", [2, 1], "f64", [[0, 0, 0], [1, 0, 7]], ""),
    (banner(kind="vector") + "3 1|3 7|", "permute=1,0", [1, 3], "f64", [[0, 2, 7]], ""),
    (banner(layout="array") + "2 2|1|0|3|4|", "", [2, 2], "f64", [[0, 0, 1], [0, 1, 3], [1, 0, 0], [1, 1, 4]], ""),
    (banner(layout="array") + "1 2|1|3|", "permute=1,0", [2, 1], "f64", [[0, 0, 1], [1, 0, 3]], ""),
    (
        banner("real", "symmetric", "array") + "2 2|1|2|3|",
        "",
        [2, 2],
        "f64",
        [[0, 0, 1], [0, 1, 2], [1, 0, 2], [1, 1, 3]],
        "",
    ),
    (
        banner("integer", "skew-symmetric", "array") + "3 3|1|2|3|",
        "",
        [3, 3],
        "i64",
        [[0, 1, -1], [0, 2, -2], [1, 0, 1], [1, 2, -3], [2, 0, 2], [2, 1, 3]],
        "",
    ),
    (REAL + "3 4 0|", "", [3, 4], "f64", [], ""),
    (REAL + "0 4 0|", "", [0, 4], "f64", [], ""),
    (banner("real", "skew-symmetric", "array") + "0 0|", "", [0, 0], "f64", [], ""),
    (
        REAL + f"{2**60} {2**40} 2|{2**60} 1 1|3 {2**40} 2|",
        "",
        [2**60, 2**40],
        "f64",
        [[2, 2**40 - 1, 2], [2**60 - 1, 0, 1]],
        "",
    ),
    (SYMMETRIC + f"{2**40} {2**40} 1|{2**40} 2 7|", "", [2**40] * 2, "f64", [[1, 2**40 - 1, 7], [2**40 - 1, 1, 7]], ""),
    (REAL + "2 2 1|0 1 5|", "index_base=0", [2, 2], "f64", [[0, 1, 5]], ""),
    (REAL + DUPLICATED, "", [2, 2], "f64", [[0, 0, 10], [1, 1, 1]], "2 duplicate entries were summed"),
    (REAL + "1 1 3|1 1 1e16|1 1 1|1 1 -1e16|", "", [1, 1], "f64", [[0, 0, 0]], "summed"),
    (REAL + DUPLICATED, "duplicates=min", [2, 2], "f64", [[0, 0, 2], [1, 1, 1]], "smallest"),
    (INTEGER + DUPLICATED, "duplicates=max", [2, 2], "i64", [[0, 0, 5], [1, 1, 1]], "largest"),
    (REAL + DUPLICATED, "duplicates=first", [2, 2], "f64", [[0, 0, 5], [1, 1, 1]], "first"),
    (REAL + DUPLICATED, "duplicates=last", [2, 2], "f64", [[0, 0, 3], [1, 1, 1]], "last"),
    (PATTERN + "1 1 2|1 1|1 1|", "", [1, 1], "i64", [[0, 0, 1]], "1 duplicate entry was collapsed"),
    (PATTERN + "1 1 2|1 1|1 1|", "type=c128", [1, 1], "c128", [[0, 0, 1, 0]], "collapsed"),
    (typed("bool") + "1 1 3|1 1 0|1 1 1|1 1 1|", "type=f64", [1, 1], "f64", [[0, 0, 1]], "collapsed"),
    (REAL + "1 2 2|1 1 0|1 2 0.0|", "", [1, 2], "f64", [[0, 0, 0], [0, 1, 0]], ""),
    (REAL + "1 3 3|1 1 0|1 2 -0.0|1 3 nan|", "zeros=drop", [1, 3], "f64", [[0, 2, "nan"]], ""),
    (REAL + "1 2 1|1 1 0|", "zeros=keep", [1, 2], "f64", [[0, 0, 0]], ""),
    (INTEGER + "2 2 3|1 1 4|2 2 1|1 1 -4|", "zeros=drop", [2, 2], "i64", [[1, 1, 1]], "summed"),
    (REAL + "1 2 2|1 1 0|1 2 0.5|", "zeros=drop type=pattern", [1, 2], "i64", [[0, 1, 1]], ""),
    (COMPLEX + "1 2 2|1 1 0 0|1 2 0 2|", "zeros=drop", [1, 2], "c128", [[0, 1, 0, 2]], ""),
    (SYMMETRIC + "2 2 2|2 1 0|2 2 3|", "zeros=drop", [2, 2], "f64", [[1, 1, 3]], ""),
    (banner(layout="array") + "2 1|0|7|", "zeros=drop", [2, 1], "f64", [[1, 0, 7]], ""),
    (typed("bool") + "1 2 2|1 1 0|1 2 1|", "", [1, 2], "i8", [[0, 1, 1]], ""),
    (typed("bool") + "1 2 2|1 1 0|1 2 1|", "type=pattern", [1, 2], "i64", [[0, 1, 1]], ""),
    (typed("bool", "pattern") + "1 2 1|1 2|", "type=pattern", [1, 2], "i64", [[0, 1, 1]], ""),
    (typed("uint8_t") + "1 1 2|1 1 200|1 1 100|", "", [1, 1], "i32", [[0, 0, 300]], "summed"),
    (
        typed("int8_t") + "1 3 4|1 1 -5|1 2 100|1 2 100|1 3 -7|",
        "",
        [1, 3],
        "i64",
        [[0, 0, -5], [0, 1, 200], [0, 2, -7]],
        "summed",
    ),
    (typed("int8_t") + "1 1 3|1 1 100|1 1 100|1 1 -100|", "", [1, 1], "i8", [[0, 0, 100]], "summed"),
    (INTEGER + f"1 1 3|1 1 {2**63 - 1}|1 1 1|1 1 -2|", "", [1, 1], "i64", [[0, 0, 2**63 - 2]], "summed"),
    (typed("float") + f"1 1 2|1 1 {2**127}|1 1 {2**127}|", "", [1, 1], "f64", [[0, 0, 2.0**128]], "summed"),
    (
        typed("int8_t", symmetry="skew-symmetric") + "2 2 2|2 1 100|2 1 100|",
        "",
        [2, 2],
        "i64",
        [[0, 1, -200], [1, 0, 200]],
        "summed",
    ),
    (REAL + f"1 1 1|1 1 {2**53 + 1}|", "", [1, 1], "f64", [[0, 0, 2**53]], ""),
    (SYMMETRIC + "2 2 2|1 1 1|1 2 5|", "", [2, 2], "f64", [[0, 0, 1], [0, 1, 5], [1, 0, 5]], ""),
    (SYMMETRIC + "3 3 2|2 1 4|1 3 5|", "", [3, 3], "f64", [[0, 1, 4], [0, 2, 5], [1, 0, 4], [2, 0, 5]], ""),
    (SYMMETRIC + "2 2 3|2 1 5|1 2 5|2 2 1|", "", [2, 2], "f64", [[0, 1, 5], [1, 0, 5], [1, 1, 1]], "both triangles"),
    (SYMMETRIC + "2 2 2|2 1 5|2 1 1|", "", [2, 2], "f64", [[0, 1, 6], [1, 0, 6]], "1 duplicate"),
    (
        banner("pattern", "symmetric") + "3 3 3|2 1|1 2|3 1|",
        "",
        [3, 3],
        "i64",
        [[0, 1, 1], [0, 2, 1], [1, 0, 1], [2, 0, 1]],
        "both triangles",
    ),
    (SKEW + "2 2 1|1 2 5|", "", [2, 2], "f64", [[0, 1, 5], [1, 0, -5]], ""),
    (SKEW + "2 2 1|1 2 5|", "permute=1,0", [2, 2], "f64", [[0, 1, -5], [1, 0, 5]], ""),
    (SKEW + "2 2 1|1 2 5|", "type=pattern", [2, 2], "i64", [[0, 1, 1], [1, 0, 1]], ""),
    (SKEW + "2 2 2|1 2 5|2 1 -5|", "", [2, 2], "f64", [[0, 1, 5], [1, 0, -5]], "both triangles"),
    (SKEW + "2 2 1|2 2 0|", "", [2, 2], "f64", [[1, 1, 0]], ""),
    (banner("real", "hermitian") + "2 2 1|2 1 5|", "", [2, 2], "f64", [[0, 1, 5], [1, 0, 5]], ""),
    (banner("complex", "hermitian") + "2 2 1|2 1 5 3|", "", [2, 2], "c128", [[0, 1, 5, -3], [1, 0, 5, 3]], ""),
    (banner("complex", "symmetric") + "2 2 1|2 1 5 3|", "", [2, 2], "c128", [[0, 1, 5, 3], [1, 0, 5, 3]], ""),
    (PATTERN + "2 2 2|1 1 1|2 1 1.0|", "", [2, 2], "i64", [[0, 0, 1], [1, 0, 1]], ""),
    (PATTERN + "2 2 1|2 1 0.5|", "type=f64", [2, 2], "f64", [[1, 0, 0.5]], ""),
    (PATTERN + "2 2 1|2 1 0.5 1999|", "type=pattern", [2, 2], "i64", [[1, 0, 1]], ""),
    (INTEGER + "1 1 1|1 1 2.7|", "type=f64", [1, 1], "f64", [[0, 0, 2.7]], ""),
    (REAL + "1 1 1|1 1 3|", "type=i32 shape=1x1", [1, 1], "i32", [[0, 0, 3]], ""),
    (REAL + "1 1 1|1 1 3|", "type=c128", [1, 1], "c128", [[0, 0, 3, 0]], ""),
]

FROSTT = [
    (
        "# made up|1 2 3 1.5|2 1 1 -1|",
        "",
        [2, 2, 3],
        "f64",
        [[0, 1, 2, 1.5], [1, 0, 0, -1]],
        "order 3 and shape 2 x 2 x 3",
    ),
    ("1 2 3 1.5|", "shape=4,5,6", [4, 5, 6], "f64", [[0, 1, 2, 1.5]], ""),
    ("1 2 3 1.5|", "permute=2,0,1", [2, 3, 1], "f64", [[1, 2, 0, 1.5]], "inferred"),
    ("1 2 3 1.5|", "permute=2,0,1 shape=4,5,6", [5, 6, 4], "f64", [[1, 2, 0, 1.5]], ""),
    ("2 1 9007199254740993|", "type=i64", [2, 1], "i64", [[1, 0, 2**53 + 1]], "inferred"),
    ("3 1|4 5 6|1 2 3 1.5|", "", [4, 5, 6], "f64", [[0, 1, 2, 1.5]], ""),
    ("2 1|# sizes|4 5|1 2 1.5|", "", [4, 5], "f64", [[0, 1, 1.5]], ""),
    ("1 1|4|2 1.5|", "", [4], "f64", [[1, 1.5]], ""),
    ("3|4 5 6|1 2 3 1.5|", "", [4, 5, 6], "f64", [[0, 1, 2, 1.5]], ""),
    ("3 0|4 5 6|", "", [4, 5, 6], "f64", [], ""),
    (MARKER + "2 0|4 5|", "", [4, 5], "f64", [], ""),
    ("2 0|4 5|", "shape=4", [4], "f64", [[1, 0], [3, 5]], ""),
    ("2 1|4 5|3 6|", "shape=4", [4], "f64", [[1, 1], [2, 6], [3, 5]], ""),
    ("2 1|4 5|3 6.5|", "", [4], "f64", [[1, 1], [2, 6.5], [3, 5]], "order 1"),
    ("2 1|4 -5|", "", [4], "f64", [[1, 1], [3, -5]], "order 1"),
    ("# sinterd type i64|2 1|4 5|3 6|", "", [4], "i64", [[1, 1], [2, 6], [3, 5]], "order 1"),
    ("1 2|2 3|3 1|1 2|", "shape=3,3", [3, 3], "i64", [[0, 1, 1], [1, 2, 1], [2, 0, 1]], "collapsed"),
    (f"1 1 {2**53 + 1}|", "type=f64 shape=1,1", [1, 1], "f64", [[0, 0, 2**53]], ""),
    (
        f"1 1 0{2**53 + 2}|1 2 -{2**100}|1 3 1e23|",
        "shape=1,3",
        [1, 3],
        "f64",
        [[0, 0, 2**53 + 2], [0, 1, -(2.0**100)], [0, 2, 1e23]],
        "",
    ),
    ("1 1 1 0|1 1 2 5|", "zeros=drop", [1, 1, 2], "f64", [[0, 0, 1, 5]], "inferred"),
    ("0 1 2|", "index_base=0", [1, 2], "f64", [[0, 1, 2]], "inferred"),
    ("1.0 2.0 3|", "", [1, 2], "f64", [[0, 1, 3]], "inferred"),
    ("2 1 1 1|1 1 1 4|2 1 1 2|", "", [2, 1, 1], "f64", [[0, 0, 0, 4], [1, 0, 0, 3]], "summed"),
    ("1 2 3|", "", [1, 2], "f64", [[0, 1, 3]], "order 2"),
    ("", "shape=2,3", [2, 3], "f64", [], ""),
    ("2 1|4 5|1 2 1.5 -1|", "type=c128", [4, 5], "c128", [[0, 1, 1.5, -1]], ""),
]


@pytest.mark.parametrize(("name", "case"), [("a.mtx", case) for case in MARKET] + [("a.tns", case) for case in FROSTT])
def test_accepted(converter, name, case):
    content, options, shape, value_type, entries, note = case
    tensor = converter.read(lines(content), name, *options.split())
    assert (tensor["shape"], tensor["type"], tensor["data"]) == (shape, value_type, entries)
    assert note in tensor["notes"] and bool(note) == bool(tensor["notes"])


NUMBERS = [
    *[
        ("integer", text, 100000)
        for text in ("1e+05", "1E5", "100000.0", "+100000", "0.1D6", "0000000000000000000100000")
    ],
    *[("integer", str(value), value) for value in (2**53 + 1, 2**63 - 1, -(2**63), 12345678, -123456789, 10**18 - 1)],
    ("integer", "9.007199254740993e15", 2**53 + 1),
    ("integer", "0e999999999999999999999", 0),
    ("real", "1.5D+03", 1500),
    ("real", "-1.5d-3", -0.0015),
    ("real", "1.5-100", 1.5e-100),
    ("real", "1.5+100", 1.5e100),
    ("real", "+1.5", 1.5),
    ("real", "-.27", -0.27),
    ("real", "5.", 5),
    ("real", "1e308", 1e308),
    ("real", "1e-999", 0),
    ("real", "3e-324", 5e-324),
    ("real", "Infinity", "inf"),
    ("real", "+INF", "inf"),
    ("real", "-inf", "-inf"),
    ("real", "-NaN", "nan"),
]


@pytest.mark.parametrize(("field", "text", "value"), NUMBERS)
def test_number(converter, field, text, value):
    """Both where the fast path can look ahead, and at the very end of the file."""
    content = f"{banner(field)}1 2 2|1 1 {text}|% {'-' * 30}|1 2 {text}"
    assert converter.read(lines(content))["data"] == [[0, 0, value], [0, 1, value]]


def one_value(header, text):
    return f"{header}1 1 1|1 1 {text}|% {'-' * 30}|"


# content, options, line (0 for none), words of the message
REFUSED_MARKET = [
    ("2 2 1|2 1 5|", "", 0, "symmetry is unknown"),
    ("2 2|1|2|3|4|", "", 1, "'2 2', and there is no banner"),
    ("%%MatrixMarket matrix coordinate real|1 1 0|", "", 1, "lacks its symmetry"),
    (banner("rael") + "1 1 0|", "", 1, "unknown field 'rael'"),
    (banner(kind="tensor") + "1 1 0|", "", 1, "unknown object 'tensor'"),
    (banner(symmetry="general symmetric") + "1 1 0|", "", 1, "unknown word 'symmetric'"),
    (REAL + REAL + "1 1 0|", "", 2, "second banner"),
    (REAL + "1 1 1|" + REAL + "1 1 1|", "", 3, "second banner"),
    ("%%Matrix Market matrix coordinate real general|1 1 0|", "", 1, "is not a banner"),
    (typed("quaternion") + "1 1 0|", "", 2, "unknown GraphBLAS type 'quaternion'"),
    (typed("double", "complex") + "1 1 0|", "", 0, "contradicts"),
    (one_value(typed("uint8_t"), "256"), "", 4, "'256' is out of range"),
    (one_value(typed("uint8_t"), "-1"), "", 4, "'-1' is out of range"),
    (one_value(typed("bool"), "2"), "", 4, "out of range"),
    (one_value(typed("float"), "1e39"), "", 4, "out of range"),
    (banner("pattern", layout="array") + "1 1|", "", 0, "array and pattern"),
    (REAL + "% nothing more|", "", 3, "before its size line"),
    (REAL + "2 2|1 1 1|", "", 2, "found '2 2'"),
    (REAL + "-2 2 0|", "", 2, "'-2' is negative"),
    (REAL + f"{2**60 + 1} 1 0|", "", 2, "the limit is 2^60"),
    (REAL + "2 2 3|1 1 1|", "", 3, "truncated: the header declares 3 entries, but the file has 1"),
    (REAL + f"2 2 {2**60}|1 1 1|", "", 3, "truncated"),
    (banner(layout="array") + f"{2**60} {2**60}|1|", "", 3, "truncated"),
    (REAL + "2 2 1|1 1 1|2 2 1|1 2 1|", "", 5, "declares 1 entries, but the file has 3"),
    (REAL + "2 2 1|1 0 1|", "", 3, "index_base=0"),
    (REAL + "2 2 1|2 1 1|", "index_base=0", 3, "'2' is past the shape 2 x 2"),
    (REAL + "2 2 1|1 -1 1|", "", 3, "'-1' is negative"),
    (REAL + "2 2 1|1 1.5 1|", "", 3, "'1.5' has a fraction"),
    (REAL + "2 5 1|4 1 1|", "", 3, "swapped"),
    (REAL + DUPLICATED, "duplicates=error", 5, "position (1, 1) is listed more than once"),
    (INTEGER + f"1 1 3|1 1 0|1 1 {2**63 - 1}|1 1 1|", "", 5, "overflows"),
    (INTEGER + "1 1 2|1 1 100|1 1 100|", "type=i8", 4, "overflows the integer type; set a.type=f64"),
    (banner("unsigned-integer") + f"1 1 2|1 1 {2**64 - 1}|1 1 1|", "", 4, "overflows"),
    (typed("int8_t", symmetry="skew-symmetric") + "2 2 2|2 1 -64|2 1 -64|", "", 0, "mirror of a sum"),
    (SYMMETRIC + "2 2 2|1 2 0|2 1 6|", "zeros=drop", 4, "both listed"),
    (f"1 2 1|1 1 {2**53 + 1}|", "", 2, "set a.type=i64"),
    (COMPLEX + "1 1 2|1 1 1 0|1 1 2 0|", "duplicates=min", 4, "no order"),
    (SYMMETRIC + "2 2 2|1 2 5|2 1 6|", "", 4, "(2, 1) and (1, 2) are both listed"),
    (SYMMETRIC + "3 3 3|2 1 5|1 2 5|3 1 1|", "", 3, "other entries are listed once"),
    (SKEW + "2 2 2|2 1 5|1 2 5|", "", 3, "do not mirror"),
    (SKEW + "2 2 1|2 2 1|", "", 3, "nonzero diagonal"),
    (typed("int8_t", symmetry="skew-symmetric") + "2 2 1|2 1 -128|", "", 4, "mirror of '2 1 -128' is out of range"),
    (SYMMETRIC + "2 3 0|", "", 2, "2 x 3 is not square"),
    (banner(kind="vector", symmetry="symmetric") + "1 0|", "", 2, "not square"),
    (banner("pattern", "skew-symmetric") + "2 2 0|", "", 0, "contradicts the field pattern"),
    (banner("unsigned-integer", "skew-symmetric") + "2 2 0|", "", 0, "unsigned"),
    (PATTERN + "2 2 2|1 1 1|2 2 0.5|", "", 4, "a.type=f64 reads it and a.type=pattern drops it"),
    (PATTERN + "2 2 1|1 1 1 7|", "", 3, "may be weights"),
    (REAL + "2 2 1|1 1 1 2|", "", 3, "expected 3 columns in each entry, but found 4"),
    (REAL + "2 2 2|1 1|2 2 1|", "", 3, "expected 3 columns in each entry, but found 2"),
    (COMPLEX + "2 2 1|1 1 1|", "", 3, "expected 4 columns"),
    (one_value(INTEGER, "2.7"), "", 3, "type=f64"),
    (one_value(INTEGER, str(2**63)), "", 3, "out of range"),
    (one_value(INTEGER, "inf"), "", 3, "not finite"),
    (one_value(REAL, "1,5"), "", 3, "'1,5' has a comma"),
    (REAL + "1 1 1|1,1,5|", "", 3, "has a comma"),
    (one_value(REAL, "1e999"), "", 3, "'1e999' is out of range"),
    *[
        (one_value(REAL, text), "", 3, f"'{text}' is not a decimal number")
        for text in "NA 0x1p3 1.5f 1e - . 15-100 1.5-10 nan(1) +-1".split()
    ],
    (one_value(REAL, "\u22121"), "", 3, r"'\xE2\x88\x921' is not a decimal number"),
    (COMPLEX + "1 1 1|bad|", "type=f64", 0, "complex values"),
    (REAL + "2 3 1|bad|", "shape=3,2", 0, "declares the shape 2 x 3, but a.shape asks for 3 x 2"),
    (REAL + BODY, "permute=0,2,1", 0, "order 2"),
    (REAL + BODY, "member=a.mtx", 0, "not a tar or zip"),
    (REAL + BODY, "format=npz", 0, "not a zip"),
]

REFUSED_FROSTT = [
    ("3 2|4 5 6|1 2 3 1.5|", "", 3, "truncated"),
    ("3 1|4 5 6|1 2 7 1.5|", "", 3, "past the shape 4 x 5 x 6"),
    ("2 0|4 5|", "", 1, "plain vector"),
    ("1 2|2 3|3 1|", "", 0, "a list of edges or a vector; set a.shape=ROWS,COLUMNS"),
    ("1.0e+00 2.0e+00|3.0e+00 0.0e+00|", "type=f64", 0, "a list of edges"),
    *[(f"1 1 {value}|", "", 1, "set a.type=i64") for value in (2**53 + 1, -(2**53) - 1, 2**64 - 1, 10**23)],
    ("2 81|9 9|" + "1 1 1|" * 40 + f"2 2 {2**53 + 1}|" + "3 3 3|" * 40, "", 43, "more digits than f64 holds"),
    ("1 1 1|2 2 2|3 3|", "", 3, "expected 3 columns"),
    ("1 0 1|", "", 1, "index_base=0"),
    ("1 2 3|", "shape=4,4,4", 1, "the order is 2"),
    ("5 2 3|", "shape=4,4", 1, "past the shape"),
    ("# nothing|", "", 0, "set a.shape"),
    ("sptensor|2|2 2|1|1 1 1|", "", 0, "Tensor Toolbox"),
    ("1 " * 18, "", 1, "from 1 to 16"),
    ("1 1 1 1|1 1 1 2|", "duplicates=error", 2, "position (1, 1, 1)"),
]

REFUSED_UNNAMED = [
    (BODY, "", 0, "could be .mtx, .tns or a table (csv); set a.format"),
    ("", "", 0, "empty"),
    ("|<!DOCTYPE html>|<html>", "", 0, "HTML"),
    ("version https://git-lfs.github.com/spec/v1|oid sha256:00|", "", 0, "Git LFS"),
    ("a title     KEY|  4 1 1 2 0|RUA  2 2 2 0|(3I4) (2I4) (2E20.12)|", "", 0, "Harwell-Boeing"),
    ('{"shape": [2],|"data": [[2, 1]]}', "", 2, "outside the shape"),
    ('{"shape": [2], "data": [[1, 1, 1]]}', "", 1, "found 3 numbers"),
    ('{"shape": [2], "data": [[1, 1]]', "", 1, "found its end"),
    ('{"shape": [2], "data": []} x', "", 1, "nothing more"),
    ('{"shape": [2], "values": []}', "", 1, "key 'values'"),
    ('{"shape": [2], "type": "i64", "data": [[0, 1.5]]}', "", 1, "fraction"),
    ('{"shape": [2], "data": [[0, 9007199254740993]]}', "", 1, "set a.type=i64"),
    ('{"data": []}', "", 0, "needs the key shape"),
]


@pytest.mark.parametrize(
    ("name", "case"),
    [
        (name, case)
        for name, cases in {"a.mtx": REFUSED_MARKET, "a.tns": REFUSED_FROSTT, "a": REFUSED_UNNAMED}.items()
        for case in cases
    ],
)
def test_refused(converter, name, case):
    content, options, line, words = case
    message = converter.refusal(lines(content), name, *options.split())
    assert message.startswith(f"a:{line}: ") and words in message


@pytest.mark.parametrize(
    ("content", "words"),
    [(lines(REAL + BODY).encode(encoding), "save it as UTF-8") for encoding in ("utf-16", "utf-16-be")]
    + [(b"\x89HDF\r\n\x1a\n\0\0", "HDF5")],
)
def test_binary_files_are_named(converter, content, words):
    assert words in converter.refusal(content, "a.mtx")


@pytest.mark.parametrize(
    "option",
    [
        "format=xls",
        "type=f16",
        "shape=2,",
        "shape=-1",
        "index_base=2",
        "duplicates=mean",
        "member=",
        "zeros=true",
        "permute=0,0",
        "permute=1,2",
    ],
)
def test_bad_option(converter, option):
    assert f"a.{option.split('=')[0]} must be" in converter.refusal(lines(REAL + BODY), "a.mtx", option)


def test_elements_come_as_listed_with_their_mirrors(converter):
    content = lines(banner("complex", "hermitian") + "3 3 3|3 1 1 2|2 2 5 0|3 1 4 1|")
    expected = "mtx c128 3 x 3|0 2 1+2j|2 0 1-2j|1 1 5+0j|0 2 4+1j|2 0 4-1j|"
    assert converter.write(content, "a", "elements", "permute=1,0", "--sweep").decode() == lines(expected)


def test_elements_of_both_triangles_come_once(converter):
    content = lines(SYMMETRIC + "2 2 2|2 1 5|1 2 5|")
    assert converter.write(content, "a", "elements", "--sweep").decode() == lines("mtx f64 2 x 2|0 1 5+0j|1 0 5+0j|")
