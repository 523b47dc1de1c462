"""The names of stored tensors, their origins, and the pages that list them."""

import concurrent.futures
import datetime
import io
import itertools

import numpy as np
import pytest
from stored import diagonal, listed, sum_of_square

TWO_RESULTS = """
func.func @main(%a: tensor<?x?xf64>, %b: tensor<?x?xf64>, %x: f64) -> (tensor<?x?xf64>, f64, tensor<?x?xf64>) {
  return %a, %x, %b : tensor<?x?xf64>, f64, tensor<?x?xf64>
}"""


def files(daemon):
    return sorted(file.stem for file in (daemon.data / "tensors").glob("*.tensor"))


def test_content_is_kept_once_and_goes_with_its_last_name(start):
    daemon = start()
    named = daemon.post("/tensors", {"name": "web"}, diagonal(2, 3)).ok()
    stored = named.json()["id"]
    assert named.headers["Location"] == "/tensors/web" and daemon.get("/tensors/web").json() == named.json()
    assert daemon.store(diagonal(2, 3)) == daemon.store(diagonal(2, 3), name="copy") == stored
    assert listed(daemon) == ["copy", f"tensor-{stored[:12]}", "web"] and files(daemon) == [stored]
    assert daemon.get("/tensors").json()["total"] == {"tensors": 3, "bytes": named.json()["bytes"]}
    daemon.delete(f"/tensors/{stored}").problem(409, "all=true")
    daemon.delete("/tensors/copy").ok()
    assert sum_of_square(daemon, "web") == 13
    daemon.delete(f"/tensors/{stored}", {"all": "true"}).ok()
    assert daemon.get("/tensors").json()["total"] == {"tensors": 0, "bytes": 0}
    assert not files(daemon) and not list((daemon.data / "tensors/owners").iterdir())


def test_a_name_moves_only_when_asked_and_never_gets_the_old_answer(start):
    daemon = start()
    first = daemon.post("/tensors", {"name": "web"}, diagonal(2, 3)).json()
    assert sum_of_square(daemon, "web") == 13
    assert daemon.post("/multiply", {"a": first["id"], "then": "reduce:plus"}).was_cached
    assert daemon.post("/tensors", {"name": "web"}, diagonal(2, 3)).json() == first
    daemon.post("/tensors", {"name": "web"}, diagonal(7)).problem(409, "web", "replace=true")
    assert files(daemon) == [first["id"]]
    second = daemon.store(diagonal(7), name="web", replace="true")
    assert sum_of_square(daemon, "web") == 49 and files(daemon) == [second]
    daemon.post("/multiply", {"a": "web", "name": "web", "replace": "true"}).ok()
    assert sum_of_square(daemon, "web") == 49**2


BAD_NAMES = ["", "1st", "a b", "a/b", "-x", "_x", "é", "a\0", "a,b", "true", "False", "inf", "NaN", "a" * 64, "x" * 129]


@pytest.mark.parametrize("name", BAD_NAMES, ids=range(len(BAD_NAMES)))
def test_what_is_no_name(daemon, name):
    daemon.post("/tensors", {"name": name}, diagonal(1)).problem(400, "starts with a letter")


def test_an_unknown_name_may_be_a_forgotten_file(daemon):
    daemon.post("/multiply", fields={"a": "A.mtx"}).problem(404, "A.mtx", "-F a=@FILE")


def test_a_taken_automatic_name_does_not_stop_a_program_that_uses_none(daemon):
    stored = daemon.store(diagonal(91))
    daemon.store(diagonal(92), name=f"tensor-{stored[:12]}", replace="true")
    assert daemon.store(diagonal(91)) == daemon.store(diagonal(91)) == stored
    daemon.delete(f"/tensors/{stored}").ok()


def test_renaming(start):
    daemon = start()
    old = daemon.post("/tensors", {"name": "old"}, diagonal(2)).json()
    daemon.store(diagonal(3), name="taken")
    assert daemon.patch("/tensors/old", json_body={"name": "new"}).ok().json() == old | {"name": "new"}
    assert daemon.patch(f"/tensors/{old['id']}", {"name": "new"}).ok().json()["name"] == "new"
    daemon.get("/tensors/old").problem(404, "old")
    daemon.patch("/tensors/new").problem(400, "name")
    daemon.patch("/tensors/new", {"name": "taken"}).problem(409, "replace=true")
    assert listed(daemon) == ["new", "taken"]
    daemon.patch("/tensors/new", {"name": "taken", "replace": "true"}).ok()
    assert listed(daemon) == ["taken"] and files(daemon) == [old["id"]]
    daemon.store(diagonal(2), name="twin")
    daemon.patch(f"/tensors/{old['id']}", {"name": "which"}).problem(409, "several")


def test_origins_and_dates_survive_a_crash(start):
    daemon = start()
    upload = daemon.post(
        "/tensors", {"name": "a", "type": "f32"}, files={"file": ("Zoë's <b>.mtx", diagonal(2))}
    ).json()
    daemon.store("1 1 5\n", name="bare", filename="bare.tns")
    daemon.post("/multiply", {"a": "a", "then": "apply:abs", "name": "c"}, files={"b": ("B.mtx", diagonal(4))}).ok()
    daemon.kill()
    daemon.start()
    assert daemon.get("/tensors/a").json() == upload
    assert upload["origin"] == {"route": "/tensors", "file": "Zoë's <b>.mtx", "parameters": {"type": "f32"}}
    assert daemon.get("/tensors/bare").json()["origin"]["file"] == "bare.tns"
    assert daemon.get("/tensors/c").json()["origin"] == {
        "route": "/multiply",
        "operands": {"a": upload["id"]},
        "files": {"b": "B.mtx"},
        "parameters": {"then": "apply:abs"},
    }
    age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(upload["created"])
    assert 0 <= age.total_seconds() < 600


def test_a_name_stores_a_result_or_says_why_not(daemon):
    daemon.post("/multiply", {"name": "x", "format": "mtx"}, diagonal(2)).problem(400, "name", "format")
    number = daemon.post("/multiply", {"name": "x", "then": "reduce:plus"}, diagonal(2)).ok().json()
    assert number["value"] == 4 and "nothing was stored" in number["notes"][0]


def test_a_programs_results_are_named_all_or_none(start):
    daemon = start()
    daemon.store(diagonal(2), name="two")
    daemon.store(diagonal(5), name="taken")

    def run(names):
        fields = {"arg0": "two", "arg2": "inf", "name": names}
        return daemon.post("/run", fields=fields, files={"program": TWO_RESULTS, "arg1": diagonal(3)})

    run("left").problem(422, "2, not 1")
    run("left,left").problem(400, "twice")
    run("left,taken").problem(409, "taken")
    assert listed(daemon) == ["taken", "two"] and len(files(daemon)) == 2
    assert [result.get("name") for result in run("left,right").ok().json()["results"]] == ["left", None, "right"]
    assert sum_of_square(daemon, "right") == 9


def test_pages_in_every_order_with_and_without_a_search(start):
    daemon = start()
    rows = [
        daemon.post(
            "/tensors", {"name": name, "filename": f'{index % 2}"%.mtx'}, diagonal(*[1] * (index % 3 + 1))
        ).json()
        for index, name in enumerate(["road_b", "Roads", "web", "a-road", "roadXb", "zoo", "web.2"])
    ]
    searches = ["", "ROAD", "d_b", "w", '1"%', "nothing"]
    for sort, descending, search in itertools.product(["id", "name", "created", "entries", "bytes"], [0, 1], searches):
        found = [row for row in rows if search.lower() in f"{row['name']}\n{row['origin']['file']}".lower()]
        found.sort(key=lambda row: (row[sort], row["name"]), reverse=bool(descending))
        names = listed(daemon, sort=sort, descending=descending, search=search, limit=3)
        assert names == [row["name"] for row in found], (sort, descending, search)
    daemon.get("/tensors", {"search": "a\0bc"}).problem(400, "search")
    daemon.get("/tensors", {"sort": "id; DROP TABLE names"}).problem(400, "sort")


def test_entries_come_in_pages(daemon):
    daemon.store(diagonal(0.5, "inf", 3), name="paged")
    first = daemon.get("/tensors/paged/entries", {"limit": 2}).ok().json()
    assert (first["data"], first["total"], first["next"]) == ([[0, 0, 0.5], [1, 1, "inf"]], 3, 2)
    last = daemon.get("/tensors/paged/entries", {"offset": 2}).ok().json()
    assert last["data"] == [[2, 2, 3]] and "next" not in last
    assert daemon.get("/tensors/paged/entries", {"offset": 2**62}).ok().json()["data"] == []
    assert daemon.get("/tensors/paged/labels").ok().json()["labels"] == [None, None]
    cube = daemon.store("1 2 3 4.5\n", format="tns")
    assert daemon.get(f"/tensors/{cube}/entries").ok().json()["data"] == [[0, 1, 2, 4.5]]
    values = [1 / number for number in range(1, 10_001)]
    long = daemon.get(f"/tensors/{daemon.store(diagonal(*values))}/entries", {"limit": 10_000}).ok()
    assert len(long.body) > 2**18 and [entry[2] for entry in long.json()["data"]] == values


def test_names_that_come_and_go_together_never_lose_their_content(start):
    daemon = start()

    def churn(name):
        for _ in range(15):
            daemon.store(diagonal(2), name=name)
            assert sum_of_square(daemon, name) == 4
            daemon.delete(f"/tensors/{name}").ok()

    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(churn, "abcd"))
    assert not files(daemon)


def test_labelled_and_dense_tensors_show_their_entries_and_labels(daemon):
    edges = 'from,to,weight\nZoë,"A ""n""",1.5\nBo,Cy,2\n'
    assert daemon.post("/tensors", {"name": "people", "filename": "p.csv"}, edges).ok().json()["labelled"] == [0, 1]
    assert daemon.get("/tensors/people/entries").ok().json()["data"] == [["Bo", "Cy", 2], ["Zoë", 'A "n"', 1.5]]
    assert daemon.get("/tensors/people/labels").ok().json()["labels"] == [["Bo", "Zoë"], ['A "n"', "Cy"]]
    page = daemon.get("/tensors/people/labels", {"limit": 1}).ok().json()
    assert (page["labels"], page["next"]) == ([["Bo"], ['A "n"']], 1)
    many = sorted(f"vertex-{number}" for number in range(30_000))
    stored = daemon.store("".join(f"{label},hub,1\n" for label in many), filename="many.csv")
    for _ in range(2):
        assert daemon.get(f"/tensors/{stored}/labels").ok().json()["labels"] == [many, ["hub"]]
    file = io.BytesIO()
    np.save(file, np.arange(30_000.0).reshape(10_000, 3))
    assert daemon.post("/tensors", {"name": "array"}, file.getvalue()).ok().json()["dense"]
    for offset, expected in [(0, [[0, 0, 0], [0, 1, 1]]), (5, [[1, 2, 5], [2, 0, 6]])]:
        assert daemon.get("/tensors/array/entries", {"offset": offset, "limit": 2}).ok().json()["data"] == expected
