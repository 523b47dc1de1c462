"""/tensors."""

import gzip
from xml.etree import ElementTree

import pytest
from samples import assert_equal, mtx, npz, random_matrix

A = random_matrix(40)


def test_upload_chain_restart_download(start):
    daemon = start()
    first = daemon.post("/tensors", None, mtx(A))
    described = first.json()
    assert first.status == 201 and (described["shape"], described["entries"], described["type"]) == (
        [40, 40],
        A.nnz,
        "f64",
    )
    assert daemon.get(first.headers["Location"]).json() == described
    square = daemon.post("/multiply", {"a": described["id"], "format": "tensor"}).ok().json()
    cube = daemon.post("/multiply", json_body={"a": square["id"], "b": described["id"], "format": "tensor"}).ok().json()
    daemon.kill()
    daemon.start()
    assert_equal(daemon.get(f"/tensors/{cube['id']}", {"format": "mtx"}).ok().body, A**3)


def test_the_id_follows_from_the_content(daemon):
    as_part = daemon.post("/tensors", files={"file": ("A.mtx.gz", gzip.compress(mtx(A)))}).ok().json()["id"]
    assert daemon.store(mtx(A)) == daemon.store(npz(A)) == as_part != daemon.store(mtx(2 * A))


@pytest.mark.parametrize("form", ["mtx", "tns", "npz", "json"])
def test_a_download_stores_as_the_same_tensor(daemon, form):
    stored = daemon.store(mtx(A))
    file = daemon.get(f"/tensors/{stored}", {"format": form}).ok()
    again = daemon.post("/tensors", None, file.body, headers={"Content-Type": file.headers["Content-Type"]})
    assert again.ok().json()["id"] == stored


def test_read_options_and_notes(daemon):
    reply = daemon.post("/tensors", {"format": "tns", "permute": "2,0,1"}, "1 2 3 4.5\n").ok()
    assert reply.json()["shape"] == [2, 3, 1] and reply.json()["notes"] == reply.headers.get_all("Sinter-Note")
    assert daemon.get(reply.headers["Location"]).json()["notes"]
    daemon.get(reply.headers["Location"], {"format": "mtx"}).problem(422)
    daemon.post("/multiply", {"a": reply.json()["id"]}).problem(422, "order")
    daemon.post("/multiply", {"a": reply.json()["id"], "a.type": "f32"}).problem(400, "a.type")


def test_listing_goes_in_pages(start):
    daemon = start()
    stored = sorted(daemon.store(mtx(A * factor)) for factor in range(1, 6))
    listed, page = [], {"next": ""}
    while "next" in page:
        page = daemon.get("/tensors", {"limit": 2, "after": page["next"]}).ok().json()
        listed.append([tensor["id"] for tensor in page["tensors"]])
    assert listed == [stored[:2], stored[2:4], stored[4:]]
    for limit in ("0", "1001", "many", "9" * 30):
        daemon.get("/tensors", {"limit": limit}).problem(400, "limit")


def test_a_deleted_tensor_is_gone_even_for_the_cache(daemon):
    stored = daemon.store(mtx(3 * A))
    daemon.post("/multiply", {"a": stored}).ok()
    assert daemon.post("/multiply", fields={"a": stored}).was_cached
    assert daemon.delete(f"/tensors/{stored}").status == 204
    daemon.post("/multiply", {"a": stored}).problem(404, stored)
    daemon.get(f"/tensors/{stored}").problem(404)
    daemon.delete(f"/tensors/{stored}").problem(404)


def test_spy_plot_is_svg(daemon):
    picture = daemon.get(f"/tensors/{daemon.store(mtx(A))}/spy.svg").ok()
    assert ElementTree.fromstring(picture.body).tag.endswith("svg")


def test_a_damaged_tensor_is_named(start):
    daemon = start()
    stored = daemon.store(mtx(A))
    (file,) = (daemon.data / "tensors").glob(f"{stored}*")
    content = bytearray(file.read_bytes())
    content[-20] ^= 1
    file.write_bytes(content)
    daemon.post("/multiply", {"a": stored}).problem(500, stored)


def test_quota(start):
    daemon = start("--max-stored", "16K")
    daemon.store(mtx(A))
    daemon.post("/tensors", None, mtx(random_matrix(1000))).problem(507, "--max-stored")
