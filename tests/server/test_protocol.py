"""Routes, bodies and headers, whatever the operation."""

import gzip
import http.client
import itertools
import random
import re
import shutil
import subprocess
from urllib.parse import urlencode

import pytest
from harness import NO_STORE, Reply, multipart, openapi, resolve, wait_until
from project import ROOT
from samples import FOLDABLE, FOLDED, assert_equal, column, many_functions, mtx, npz, random_matrix

JSON = {"Content-Type": "application/json"}
GZIP = {"Content-Encoding": "gzip"}


def described_parameters(operation):
    names = {row["name"] for row in map(resolve, operation.get("parameters", [])) if row["in"] == "query"}
    form = operation.get("requestBody", {}).get("content", {}).get("multipart/form-data")
    return names | {name.removesuffix("0") for name in (form["schema"]["properties"] if form else [])}


def test_the_route_table_and_openapi_agree(daemon):
    version = daemon.get("/version", {"routes": "true"}).ok().json()
    served = {
        (route["method"].lower(), route["path"]): (route["operation"], route["open"], set(route["parameters"]))
        for route in version["routes"]
    }
    described = {
        (method, path): (operation["operationId"], operation.get("security") == [], described_parameters(operation))
        for path, operations in openapi()["paths"].items()
        for method, operation in operations.items()
        if method != "parameters"
    }
    assert served == described
    assert version["version"] == openapi()["info"]["version"]
    assert daemon.get("/openapi.yaml").body == (ROOT / "openapi.yaml").read_bytes()


def test_unknown_routes_methods_and_parameters(daemon):
    daemon.post("/optimise", None, FOLDABLE).problem(404, "did you mean /optimize")
    daemon.get("/tensors/a/b").problem(404)
    daemon.get("/web/missing.js").problem(404)
    wrong = daemon.request("PUT", "/tensors")
    assert wrong.problem(405) and wrong.headers["Allow"] == "POST, GET, PATCH"
    daemon.post("/optimize", {"pases": "cse"}, FOLDABLE).problem(400, "'pases'", "did you mean 'passes'")
    daemon.post("/multiply", files={"matrix_one": "x"}).problem(400, "'matrix_one'", "takes a, b, mask")
    daemon.post("/optimize", {"passes": "cse"}, fields={"ir": "", "passes": "cse"}).problem(400, "twice")
    daemon.post("/optimize", fields={"ir": "", "passes": "cse," * 20_000}).problem(413, "64 KiB")


def test_head_and_keep_alive(daemon):
    connection = daemon.connect()
    for method, path, status in [("HEAD", "/", 200), ("GET", "/nothing", 404), ("POST", "/optimize", 200)] * 2:
        connection.request(method, path, FOLDABLE if method == "POST" else None)
        response = connection.getresponse()
        assert response.status == status and bool(response.read()) == (method != "HEAD") and not response.will_close
    connection.close()


def test_urlencoded_form(daemon):
    body = urlencode({"passes": "canonicalize,cse", "ir": FOLDABLE})
    reply = daemon.post("/optimize", None, body, headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert reply.ok().text.strip() == FOLDED


@pytest.mark.parametrize(
    "body",
    ["[]", "{", '{"ir"}', '{"ir": ""} x', '{"ir": "",}', '{"ir": "a\\u0000b"}', '{"ir": "\\uZZZZ"}', '{"ir": "\\q"}']
    + [
        '{"ir": "a',
        '{"ir": {}}',
        '{"ir": [[]]}',
        '{"ir": "", "ir": ""}',
        '{"ir": tru}',
        "{}",
        '{"ir": null}',
        '{"ir": "\\',
    ],
)
def test_malformed_json(daemon, body):
    daemon.post("/optimize", None, body, headers=JSON).problem(400)


def test_json_as_editors_save_it(daemon):
    body = '\ufeff{\r\n  "ir" : "// caf\\u00e9 }\\n",\r\n  "pipeline": null\r\n}\r\n'
    assert "module" in daemon.post("/optimize", None, body, headers=JSON).ok().json()["ir"]


def test_malformed_multipart(daemon):
    body, content_type = multipart({"ir": FOLDABLE})
    for broken, declared, phrase in [
        (body[:-20], content_type, "closing boundary"),
        (body.replace(b"\r\n", b"\n"), content_type, "multipart"),
        (body, "multipart/form-data; boundary=other", "boundary"),
        (body, "multipart/form-data", "boundary"),
        (body.replace(b'name="ir"; ', b"", 1), content_type, "no name"),
        (body.replace(b"\r\n\r\n", b"\r\nContent-Transfer-Encoding: base64\r\n\r\n", 1), content_type, "Encoding"),
        (body.replace(b"\r\n", b"more\r\n", 1), content_type, "inside a part"),
        (body.replace(b"\r\n", b"\r\nX: " + b"x" * 9000 + b"\r\n", 1), content_type, "8 KiB"),
    ]:
        daemon.post("/optimize", None, broken, headers={"Content-Type": declared}).problem(400, phrase)


@pytest.mark.parametrize(
    ("declared", "head", "file_name"),
    [
        (
            'boundary="x=y"',
            "Content-Type: text/plain\r\nContent-Disposition: form-data; name=ir; filename=k.mlir",
            "k.mlir",
        ),
        (
            'boundary="x=y"',
            "Content-Disposition: form-data; name=ir; filename=\"=?utf-8?B?w6k=?=\"; filename*=utf-8''%C3%A9",
            "\xe9",
        ),
        (
            "boundary=x=y; charset=UTF-8",
            'Content-Disposition: form-data; name="ir"; filename="k"\r\nContent-Transfer-Encoding: binary',
            "k",
        ),
        ('charset=UTF-8;Boundary="x=y"', 'content-disposition:form-data;filename="; name=b";NAME="ir"', "; name=b"),
        ("boundary=x=y", 'Content-Disposition: form-data;\r\n\tname="ir";\r\n filename="C:\\k.mlir"', "C:\\k.mlir"),
    ],
    ids=[".NET", ".NET, not ASCII", "Apache HttpClient", "any order and case", "folded"],
)
def test_forms_as_clients_write_them(daemon, declared, head, file_name):
    empty = "--x=y\r\nContent-Disposition: form-data; name=passes\r\n\r\n"
    body = f"a preamble\r\n{empty}--x=y \r\n{head}\r\n\r\nnonsense\r\n--x=y--\r\nan epilogue\r\n"
    reply = daemon.post("/optimize", None, body, headers={"Content-Type": f"multipart/form-data; {declared}"})
    assert reply.problem(422, "nonsense")["diagnostics"][0]["file"] == file_name


def test_a_part_has_the_very_bytes_however_it_is_cut(daemon):
    rng, scraps = (
        random.Random(1),
        [b"\r", b"\n", b"\r\n", b"-", b"--", b"\r\n--", b"\r\n--ed", b"\r\n--edg", b"x", b"\0"],
    )
    for _ in range(40):
        source = FOLDABLE.encode() + b"".join(rng.choices(scraps, k=rng.randrange(30)))
        body = b"--edge\r\nContent-Disposition: form-data; name=ir\r\n\r\n" + source + b"\r\n--edge--"
        cuts = [0, *sorted(rng.sample(range(1, len(body)), 60)), len(body)]
        pieces = (body[start:end] for start, end in itertools.pairwise(cuts))
        query, headers = {"format": "transcript"}, {"Content-Type": "multipart/form-data; boundary=edge"}
        in_form, bare = (
            daemon.post("/optimize", query, pieces, headers=headers),
            daemon.post("/optimize", query, source),
        )
        assert in_form.ok().headers["ETag"] == bare.headers["ETag"]


def exchange(daemon, head, body=b""):
    """Sends a request as it is written."""
    with daemon.socket() as connection:
        connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        response = http.client.HTTPResponse(connection)
        response.begin()
        return Reply(response.status, response.headers, response.read())


def test_a_header_on_several_lines(daemon):
    def ask(*lines):
        return exchange(
            daemon, "\r\n".join(["POST /multiply HTTP/1.1", "Host: localhost", *lines]), mtx(random_matrix(100))
        )

    assert ask("Prefer: handling=lenient", "prefer: wait=1", "Prefer: respond-async").status == 202
    assert ask().ok() and not ask("Cache-Control: max-age=0", "Cache-Control: no-store").was_cached
    assert ask("Accept: text/html", "Accept: application/json").ok().json()
    assert ask("Accept-Encoding: br", "Accept-Encoding: gzip").headers["Content-Encoding"] == "gzip"
    ask("Sinter-Version: 0.2.0", "Sinter-Version: 0.2.0", "Preferred: a", "X-Other: a,", " b").ok()
    ask("Sinter-Version: 0.2.0", "Sinter-Version: 7.0.0").problem(400, "Sinter-Version", "twice")
    # libmicrohttpd 1.0 refuses these itself, in its own words.
    assert ask("Host: example.com").status == ask("Content-Length: 0").status == 400
    folded = ask("Prefer: wait=1,", " respond-async")
    assert folded.status == 202 or folded.problem(400, "Prefer", "one line")


def test_every_reply_to_http_1_0_has_a_length(start):
    daemon, content = start("--memory", "16M"), column(1200)
    head = "POST /multiply?transpose_b=true HTTP/1.0\r\nAccept-Encoding: gzip\r\nCache-Control: no-store"
    reply = exchange(daemon, head, content).ok()
    assert int(reply.headers["Content-Length"]) == len(reply.body) and reply.body.count(b"\n") == 1200**2 + 2


@pytest.mark.parametrize("piece", [1, 2, 3, 5, 11, 1000])
def test_a_part_keeps_what_only_resembles_its_boundary(daemon, piece):
    name = "\r\r\n\r\n-\r\n--edg\r\n--ed\r\n--edgy--edge\r"
    body = (
        f'--edge\r\nContent-Disposition: form-data; name="filename"\r\n\r\n--e{name}\r\n'
        '--edge\r\nContent-Disposition: form-data; name="ir"\r\n\r\nnonsense\r\n--edge--'
    ).encode()
    pieces = (body[start : start + piece] for start in range(0, len(body), piece))
    reply = daemon.post("/optimize", None, pieces, headers={"Content-Type": "multipart/form-data; boundary=edge"})
    assert reply.problem(422)["diagnostics"][0]["file"] == f"--e{name}"


@pytest.mark.parametrize("repeats", [9_000, 200_000], ids=["in memory", "spooled"])
def test_long_json_and_forms_give_the_very_bytes(daemon, repeats):
    # An odd period puts each escape across the decoder's window somewhere.
    source = "// " + '\U0001f600\u00e9\\"\t%+&=.' * repeats + "\n" + FOLDABLE
    query, form = {"format": "text"}, {"Content-Type": "application/x-www-form-urlencoded"}
    tags = {
        daemon.post("/optimize", query, source).ok().headers["ETag"],
        daemon.post("/optimize", query, json_body={"ir": source}).ok().headers["ETag"],
        daemon.post("/optimize", query, urlencode({"ir": source}), headers=form).ok().headers["ETag"],
    }
    assert len(tags) == 1
    broken = daemon.post("/optimize", None, "{" + "\n" * 10 * repeats + ' "ir" 1}', headers=JSON).problem(400, "':'")
    assert (broken["diagnostics"][0]["line"], broken["diagnostics"][0]["column"]) == (10 * repeats + 1, 7)


@pytest.mark.parametrize("piece", [100, 70_000])
def test_chunked_upload(daemon, piece):
    source = many_functions(piece // 4).encode()
    pieces = (source[start : start + piece] for start in range(0, len(source), piece))
    assert daemon.post("/optimize", None, pieces).ok().text.count("func.func") == piece // 4


def test_gzip_requests(daemon):
    matrix = random_matrix(50_000, per_row=2)
    body, content_type = multipart({"a": mtx(matrix) + b"%" + b" " * 20_000_000 + b"\n"})
    members = gzip.compress(body[:1000], 1) + gzip.compress(body[1000:], 1)
    reply = daemon.post("/multiply", {"format": "npz"}, members, headers={**GZIP, "Content-Type": content_type})
    assert_equal(reply.ok().body, matrix @ matrix)
    packed = gzip.compress(FOLDABLE.encode())
    assert daemon.post("/optimize", None, packed, headers=GZIP).ok().text.strip() == FOLDED
    daemon.post("/optimize", None, packed[:-3], headers=GZIP).problem(400, "cut short")
    daemon.post("/optimize", None, packed[:-8] + bytes(8), headers=GZIP).problem(400, "damaged")
    daemon.post("/optimize", None, packed, headers={"Content-Encoding": "br"}).problem(415, "gzip")


@pytest.mark.parametrize("rows", [100, 20_000])
def test_gzip_replies(daemon, rows):
    content, accepts = mtx(random_matrix(rows)), {"Accept-Encoding": "br, gzip"}
    fresh = daemon.post("/multiply", None, content, headers={**accepts, **NO_STORE}).ok()
    plain = daemon.post("/multiply", None, content, headers={"Accept-Encoding": "gzip;q=0"}).ok()
    cached = daemon.post("/multiply", None, content, headers=accepts).ok()
    assert (
        cached.was_cached and cached.headers["Content-Encoding"] == "gzip" and "Content-Encoding" not in plain.headers
    )
    assert gzip.decompress(fresh.body) == gzip.decompress(cached.body) == plain.body
    assert "Content-Encoding" not in daemon.post("/multiply", None, npz(random_matrix(rows)), headers=accepts).headers


def test_version_pin(daemon):
    version = daemon.get("/version").json()["version"]
    assert daemon.get("/nothing").headers["Sinter-Version"] == version
    daemon.post("/optimize", None, FOLDABLE, headers={"Sinter-Version": version}).ok()
    daemon.post("/optimize", None, FOLDABLE, headers={"Sinter-Version": "0.0.1"}).problem(412, version, "0.0.1")


def test_each_request_has_one_log_line_with_its_id(daemon):
    own = daemon.post("/optimize", None, FOLDABLE, headers={"X-Request-Id": "build-17"}).headers["X-Request-Id"]
    made = daemon.get('/a%0A"b', headers={"X-Request-Id": 'no "good"'}).headers["X-Request-Id"]
    assert own == "build-17" and re.fullmatch("[0-9a-f]{16}", made)
    wait_until(lambda: any(line.get("id") == made for line in daemon.log()))
    lines = [(line["method"], line["path"], line["status"]) for line in daemon.log() if line.get("id") in (own, made)]
    assert lines == [("POST", "/optimize", 200), ("GET", '/a\n"b', 404)]


def test_metrics_count(start):
    daemon = start()
    for source in (FOLDABLE, FOLDABLE, "nonsense"):
        daemon.post("/optimize", None, source)
    assert daemon.metric('sinterd_requests_total{operation="optimize",status="200"}') == 2
    assert daemon.metric('sinterd_requests_total{operation="optimize",status="422"}') == 1
    assert daemon.metric('sinterd_request_duration_seconds_bucket{operation="optimize",le="600"}') == 3
    assert daemon.metric('sinterd_cache_requests_total{result="hit"}') == 1


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool comes with Prometheus")
def test_metrics_pass_promtool(daemon):
    daemon.post("/optimize", None, FOLDABLE)
    subprocess.run(["promtool", "check", "metrics"], input=daemon.get("/metrics").body, check=True)


def test_smoke_script(daemon):
    subprocess.run([ROOT / "tests" / "smoke.sh", daemon.url], check=True, cwd="/")
