"""Lists of edges, as people save them, against Python's csv module."""

import csv
import gzip
import io
import random
import zipfile

import pytest

WEIGHTED = [("0", "1", 1.5), ("1", "2", 2), ("2", "0", -4)]
PATTERN = [("0", "1", 1), ("1", "2", 1), ("2", "0", 1)]
NAMED = [("Ann", "Smith, J", 2), ("New York", "Ann", 3), ("Zoë", "Ann", 1.5)]


def rows_of(content):
    _, *rows = csv.reader(io.StringIO(content.decode(), newline=""))
    return [(*ids, float(value)) for *ids, value in rows]


def edges(converter, content, *options, name="a.csv"):
    converter.read(content, name, *options)
    return rows_of(converter.write(content, name, "csv", *options))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0,1,1.5\n1,2,2\n2,0,-4", WEIGHTED),
        ("0;1;1,5\r\n1;2;2\r\n2;0;-4\r\n", WEIGHTED),
        ("0\t1\t1,5\r1\t2\t2\r2\t0\t-4\r", WEIGHTED),
        ("0 1 1,5\n1 2 2,0\n2 0 -4,0\n", WEIGHTED),
        ("  0   1\t1.5\n  1\t2 2 \n2\t0  -4\n", WEIGHTED),
        ("0,\t1,\t1.5\n1,\t2,\t2\n2,\t0,\t-4\n", WEIGHTED),
        ('0, 1, 1.5,\n,,,\n\n1, 2, 2,\n# a "comment\n% another, too\n2, 0, -4,,\n', WEIGHTED),
        ('"from","to","w"\n"0","1","1.5"\n"# a, b",,\n"1"," 2 "," 2"\n"2","0","-4"', WEIGHTED),
        ('"0" "1" 1.5\n"1"\t"2" 2\n2 0 "-4"\n', WEIGHTED),
        ("\ufeffsep=|\na|b|c\n0|1|1,5\n1|2|2\n2|0|-4\n", WEIGHTED),
        ("Roads in 2025,,\n\nFrom,To,Length\n0,1,1.5\n1,2,2\n2,0,-4\n", WEIGHTED),
        ("Roads, 2025\n0,1,1.5\n1,2,2\n2,0,-4\n", WEIGHTED),
        ("Roads in 2025\nFrom To Length\n0 1 1.5\n1 2 2\n2 0 -4\n", WEIGHTED),
        ("All roads, by their length\n0 1 1.5\n1 2 2\n2 0 -4\n", WEIGHTED),
        ("weight,Target,Source\n1.5,1,0\n2,2,1\n-4,0,2\n", WEIGHTED),
        ("0.0e0 1.0e0 1.5\n1.0 2.0 2\n2 0 -4\n", WEIGHTED),
        ("source,target\n0,1\n1,2\n2,0\n0,1\n", PATTERN),
        ("# FromNodeId\tToNodeId\n0\t1\n1\t2\n2\t0\n", PATTERN),
        ('a,b,c\nZoë,Ann,1.5\nAnn,"Smith, J",2\nNew York,Ann,3\n', NAMED),
        ("People\nNew York;Ann;3\nAnn;Smith, J;2\nZoë;Ann;1,5\n", NAMED),
        ("Zoë\tAnn\t1.5\nAnn\tSmith, J\t2\nNew York\tAnn\t3\n", NAMED),
        ('Zoë Ann 1.5\nAnn "Smith, J" 2\n"New York" Ann 3\n', NAMED),
        ('5" pipe,"a ""b""\nc",1\n', [('5" pipe', 'a "b"\nc', 1)]),
        ("user,item\n10,hat\n9,cap\n", [("10", "hat", 1), ("9", "cap", 1)]),
        ("1,2\n-1,2\n", [("-1", "2", 1), ("1", "2", 1)]),
        ("NA,ZA,1\nDE,NA,2\n", [("DE", "NA", 2), ("NA", "ZA", 1)]),
        ("<http://a>\t<http://b>\t1\n", [("<http://a>", "<http://b>", 1)]),
        ("1,2\n5000000000,1\n", [("1", "2", 1), ("5000000000", "1", 1)]),
        ("1,1800000000000000000\n", [("1", "1800000000000000000", 1)]),
        ("index,value\nbob,0.5\nann,2\n", [("ann", 2), ("bob", 0.5)]),
    ],
)
def test_forms(converter, content, expected):
    assert edges(converter, content) == expected


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("ann,bob\nbob,cy\n", "header=true", [("bob", "cy", 1)]),
        ("ann,bob\nbob,cy\n", "header=false", [("ann", "bob", 1), ("bob", "cy", 1)]),
        ('t,to,from,w,note\n9,1,0,1.5,"x,\ny"\n9,2,1,2,\n9,0,2,-4,z\n', "columns=from,to,w", WEIGHTED),
        ("0\t1\t5\t881\n1\t2\t5\t882\n2\t0\t5\t883\n", "columns=1,2", PATTERN),
        ("Node A Node B\n0 1\n1 2\n2 0\n", "header=true", PATTERN),
        ("a,b,c\nx,y,z\n", "columns=c,a", [("z", "x", 1)]),
        ("10,007\n9,7\n", "labels=true", [("10", "007", 1), ("9", "7", 1)]),
        ("0,2,1\n2,0,5\n1,1,3\n", "symmetric=true duplicates=first", [("0", "2", 1), ("1", "1", 3), ("2", "0", 1)]),
        ("b,a,1\nc,b,2\n", "symmetric=true", [("a", "b", 1), ("b", "a", 1), ("b", "c", 2), ("c", "b", 2)]),
        ("1,2\n2,3\n3,1\n", "index_base=1", PATTERN),
        ("a,x,1\nb,x,0\n", "permute=1,0 zeros=drop", [("x", "a", 1)]),
        ("0,1,x\n1,2,y\n2,0,z\n", "type=pattern", PATTERN),
        ("from,to,value\n", "shape=2,2", []),
    ],
)
def test_options(converter, content, options, expected):
    assert edges(converter, content, *options.split()) == expected


@pytest.mark.parametrize(
    ("content", "options", "line", "phrase"),
    [
        ("ann,bob\nbob,cy\n", "", 1, "a.header=true"),
        ("Roads in 2025\n0 1 1.5\n1 2 2\n", "", 1, "a.header=true"),
        ("1\t2\t5\t881250949\n", "", 1, "a.columns="),
        (",from,to\n0,5,6\n", "", 1, "a.columns="),
        ("id,from,to\n0,5,6\n", "", 1, "a.columns="),
        ("a,b,c\n1,2,3\n", "columns=a,d", 1, "'d'"),
        ("1,2,3\n", "columns=0,1", 1, "counting from 1"),
        ("0,1\n1,2,3\n2,3,4\n", "", 1, "expected 3 columns, but found 2 in '0,1'"),
        ("0,1,1\n\n1,2\n", "", 3, "found 2 in '1,2'"),
        ("a,b,1\nb,c,1\nSmith, J,c,2\n", "", 3, "must be in quotes"),
        ('"from","to"\n"1",5,6\n"2",6,7\n', "", 2, "expected 2 columns"),
        ("ann bob\nbob cy 1\ncy dee 2\n", "", 2, "expected 2 columns"),
        ("a,b,1\n,c,1\n", "", 2, "empty"),
        ("a,b,NA\nb,c,1\n", "", 1, "'NA'"),
        ("a,b,1\nb,c,oops\nc,d,1\n", "", 2, "'oops'"),
        ('0,1,"1,5"\n', "", 1, "comma"),
        ("0;1;1.234\n1;2;2,5\n", "", 1, "thousands"),
        ("0,1,9007199254740993\n", "", 1, "a.type=i64"),
        ('a,b,1\nb,"c,1\nc,d,1\n', "", 2, "not closed"),
        ('a,b,1\nb,"c"d,1\n', "", 2, "closing quote"),
        (b"a,b,1\nZo\xeb,b,1\n", "", 2, "UTF-8"),
        ("0,1\n1,NA\n", "", 2, "a.labels=true"),
        ("0;1\n1.200;4\n", "", 2, "a.labels=true"),
        ("from,to\n0,1\nfrom,to\n1,2\n", "header=true", 3, "repeats the header"),
        ("0,1\n1,x\n", "labels=false", 2, "'x'"),
        ("0,1\n1,2\n", "shape=2,2", 2, "past the shape"),
        ("a,b,1\na,b,2\n", "duplicates=error", 0, "(a, b)"),
        ("7\n8\n", "", 1, "one column"),
        ("%%MatrixMarket matrix coordinate real general\n1 1 0\n", "symmetric=true", 0, "for tables"),
    ],
)
def test_refusals(converter, content, options, line, phrase):
    message = converter.refusal(content, "a.csv", *options.split())
    assert message.startswith(f"a:{line}:") and phrase in message


@pytest.mark.parametrize(
    ("content", "phrase"),
    [("0,1\n1,2\n2,1O\n", "a:3: remark: the id '1O'"), ("a,b,1\n#ai,b,2\n", "a:2: remark: '#ai,b,2'")],
)
def test_what_may_surprise_has_a_note(converter, content, phrase):
    assert phrase in converter.read(content, "a.csv")["notes"]


def test_names_and_containers(converter):
    for name in ("a.tsv", "a.txt", "a.el", "A.EDGES", "a.txt.gz"):
        assert edges(converter, gzip.compress(b"0 1\n1 2\n2 0\n"), name=name) == PATTERN
    assert edges(converter, "0,1\n1,2\n2,0\n", name="upload") == PATTERN
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("README.txt", "1 1")
        archive.writestr("edges.csv", "0,1\n1,2\n2,0\n")
    assert edges(converter, content.getvalue(), name="a.zip") == PATTERN


def test_labels_stay_text_and_read_back(converter):
    labels = [
        "=1+1",
        "+a",
        "-a",
        "@a",
        "\tx",
        "\rx",
        " =a",
        "''=a",
        "'a",
        "'",
        "-5",
        "'-5",
        "#a",
        "a;=b",
        " a ",
        '="a"',
    ]
    guarded = ["'" + label if label == "''=a" else label for label in labels]
    csv.writer(source := io.StringIO(), quoting=csv.QUOTE_ALL).writerows((label, "x", 1) for label in guarded)
    written = converter.write(source.getvalue(), "a.csv", "csv")
    cells = [row[0] for row in rows_of(written)]
    plain = ["'a", "'", "-5", "#a", "a;=b", " a "]
    assert cells == [label if label in plain else "'" + label for label in sorted(labels)]
    assert converter.write(written, "a.csv", "csv") == written


@pytest.mark.parametrize("kind", ["numbers", "decimal commas", "labels", "late label", "lines in labels"])
def test_large_tables_in_any_order(converter, kind):
    """Several groups of chunks, with rows that cross from one to the next."""
    generator = random.Random(1)
    spelling = {"labels": "https://example.org/people/{}", "lines in labels": '"{}\n1,2,3\n#"\n' + "x" * 20}
    name = spelling.get(kind, "{}").format
    table = {
        (name(generator.randrange(5000)), name(generator.randrange(5000))): generator.randrange(999) / 8
        for _ in range(60000)
    }
    if kind == "late label":
        table["x", "1"] = 1
    key = (lambda row: (int(row[0]), int(row[1]))) if kind in ("numbers", "decimal commas") else None
    expected = sorted(((*ids, value) for ids, value in table.items()), key=key)
    has_commas = kind == "decimal commas"
    csv.writer(source := io.StringIO(), delimiter=";" if has_commas else ",").writerows(
        (*ids, str(value).replace(".", ",") if has_commas else value) for ids, value in table.items()
    )
    content = source.getvalue()
    assert rows_of(converter.write(content, "a.csv", "csv")) == expected
    assert rows_of(converter.write(content, "a.csv", "csv", "--threads=1", "--in-memory")) == expected
    _, _, message = converter.run(content + "1\n", "a.csv", "csv")
    assert message.startswith(f"a:{content.count(chr(10)) + 1}: error: expected 3 columns")
