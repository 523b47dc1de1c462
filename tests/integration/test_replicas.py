"""deploy/haproxy.cfg, in the real HAProxy, in front of three daemons."""

import concurrent.futures
import contextlib
import itertools
import os
import re
import signal
import socketserver
import struct
import subprocess
import threading
import uuid

import pytest
import samples
import sinterd
from harness import AS_JOB, NO_STORE, Daemon, multipart, wait_until
from project import BUILD, ROOT
from proxy import HAPROXY, TOKENS, Proxy, bearer

SMALL, LARGE = 50, 20_000  # rows of a matrix that fits in HAProxy's buffer, and of one that does not


@contextlib.contextmanager
def replicas_behind_proxy(*flags):
    with contextlib.ExitStack() as stack:
        replicas = [stack.enter_context(Daemon("--threads", 1, *flags)) for _ in range(3)]
        for replica in replicas:
            replica.headers = bearer(TOKENS[0])
        yield stack.enter_context(Proxy(replicas))


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("replicas") / "tokens"
    tokens.write_text("".join(f"{token} team\n" for token in TOKENS) + "stranger\n")
    with replicas_behind_proxy("--token-file", tokens) as started:
        yield started


def fresh_ir():
    return f"// {uuid.uuid4()}\n{samples.FOLDABLE}"


def test_the_smoke_test_passes_from_each_home(proxy):
    for replica in proxy.replicas:
        proxy.run(ROOT / "tests/smoke.sh", proxy.url, token=proxy.token_at(replica))


def test_equal_ir_meets_whoever_sends_it_and_however(proxy):
    used = set()
    for index in range(18):
        text = f"// {index}\n{samples.FOLDABLE}" + "// padding\n" * (40_000 if index % 3 == 0 else 0)
        first = proxy.post("/optimize", body=text).ok()
        assert not first.was_cached and samples.FOLDED in first.text
        used.add(proxy.who_answered(first))
        for token in TOKENS[1:4]:
            assert proxy.post("/optimize", body=text, headers=bearer(token)).was_cached
            assert proxy.post("/optimize", files={"ir": (f"{token}.mlir", text)}, headers=bearer(token)).was_cached
    assert len(used) == 3


@pytest.mark.parametrize("encode", [samples.mtx, samples.npz])
def test_equal_products_meet_despite_boundaries_and_the_order_of_parts(proxy, encode):
    used = set()
    for seed in range(18):
        a, b = (encode(samples.random_matrix(SMALL, seed=100 * which + seed)) for which in (1, 2))
        used.add(proxy.who_answered(proxy.post("/multiply", files={"a": a, "b": b}).ok()))
        for token in TOKENS[1:4]:
            assert proxy.post("/multiply", files={"b": b, "a": a}, headers=bearer(token)).was_cached
    assert len(used) == 3


@pytest.mark.parametrize("rows", [SMALL, LARGE])
def test_real_clients_share_results(proxy, rows, tmp_path):
    matrix, file = samples.random_matrix(rows, per_row=2, seed=7), tmp_path / "A.mtx"
    file.write_bytes(samples.mtx(matrix))
    misses = 'sinterd_cache_requests_total{result="miss"}'
    tokens = [proxy.token_at(replica) for replica in proxy.replicas]
    promise = ["-H", "Sinter-Form: files"] if rows == LARGE else []
    before = proxy.total(misses)
    for token in tokens:
        product = proxy.curl("/multiply", f"-Fa=@{file}", f"-Fb=@{file}", *promise, token=token)
        assert proxy.run(BUILD / "sinter", "multiply", file, file, token=token) == product
        for progress in (False, lambda *_: None):  # with progress it is a job
            with sinterd.Client(proxy.url, token, progress=progress) as client:
                assert (client.multiply(matrix) != matrix @ matrix).nnz == 0
    samples.assert_equal(product, matrix @ matrix)
    assert proxy.total(misses) == before + 2  # one for the .mtx, and one for the .npz


@pytest.mark.parametrize("home", range(3))
def test_a_stored_tensor_is_found_wherever_its_id_is_written(proxy, home):
    headers = bearer(proxy.token_at(proxy.replicas[home]))
    b = samples.random_matrix(SMALL, seed=300 + home)
    stored = proxy.post("/tensors", body=samples.mtx(b), headers=headers).ok().json()["id"]
    form = {**headers, "Content-Type": "application/x-www-form-urlencoded"}
    as_json = proxy.get(f"/tensors/{stored}", {"format": "json"}, headers=headers).json()
    for reply in [
        proxy.post("/multiply", {"a": stored}, headers=headers),
        proxy.post("/multiply", body=f"a={stored}", headers=form),
        proxy.post("/multiply", fields={"a": stored}, headers=headers),
        proxy.post("/multiply", json_body={"a": stored, "format": "mtx"}, headers=headers),
        proxy.post("/multiply", json_body={"a": as_json, "b": stored, "format": "mtx"}, headers=headers),
        proxy.post("/run", {"arg0": stored, "format": "mtx"}, samples.SQUARE, headers=headers),
    ]:
        samples.assert_equal(reply.ok().body, b @ b)
    for rows, seed in itertools.product((SMALL, LARGE), range(4)):
        a = samples.random_matrix(rows, SMALL, seed=seed)
        # As `curl -F a=@A.npz -F b=ID` sends it: after zero bytes, and perhaps beyond the buffer.
        body, content_type = multipart({"a": samples.npz(a), "b": (None, stored)})
        reply = proxy.post("/multiply", body=body, headers={**headers, "Content-Type": content_type})
        samples.assert_equal(reply.ok().body, a @ b)


def test_names_are_at_home_and_an_affinity_shares_them(proxy):
    b = samples.random_matrix(SMALL, seed=350)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    proxy.post("/tensors", {"name": "web"}, samples.mtx(b)).ok()
    for seed in range(4):
        a = samples.random_matrix(SMALL, seed=360 + seed)
        as_json = proxy.post("/multiply", {"format": "json"}, samples.mtx(a)).json()
        for reply in [
            proxy.post("/multiply", {"b": "web"}, samples.mtx(a)),
            proxy.post("/multiply", body=f"a=web&then=top:{seed + 1}", headers=form),
            proxy.post("/multiply", files={"a": samples.mtx(a)}, fields={"mask": "web"}),
            proxy.post("/multiply", json_body={"a": as_json, "b": "web"}),
            proxy.post("/multiply", {"name": f"square-{seed}"}, samples.mtx(a)),
            proxy.post("/multiply", json_body={"a": as_json, "name": f"fourth-{seed}"}),
            proxy.patch(f"/tensors/square-{seed}", {"name": f"renamed-{seed}"}),
        ]:
            assert proxy.who_answered(reply.ok()) is proxy.home_of({})
    elsewhere = next(token for token in TOKENS if proxy.home_of(bearer(token)) is not proxy.home_of({}))
    proxy.get("/tensors/web", headers=bearer(elsewhere)).problem(404)
    team = {"Sinter-Affinity": "team"}
    proxy.post("/tensors", {"name": "ours"}, samples.mtx(b), headers=team).ok()
    proxy.get("/tensors/ours", headers=team | bearer(elsewhere)).ok()
    proxy.get("/tensors/ours", headers=team | bearer("stranger")).problem(404)


def test_the_jobs_of_all_replicas_are_listed(proxy):
    headers = bearer("stranger")
    assert proxy.get("/jobs", headers=headers).ok().json() == {"jobs": []}
    jobs = [proxy.submit("/optimize", body=fresh_ir(), headers=headers) for _ in range(12)]
    listed, page = [], {"next": ""}
    while "next" in page:
        page = proxy.get("/jobs", {"limit": 5, "after": page["next"]}, headers=headers).ok().json()
        listed += [f"/jobs/{job['id']}" for job in page["jobs"]]
    assert listed == jobs[::-1]
    assert proxy.get("/jobs").headers["Sinter-Version"] == proxy.get("/version").json()["version"]
    proxy.get(jobs[0]).problem(404)
    proxy.get("/jobs", headers=bearer("wrong")).problem(401)
    proxy.get("/jobs", {"limit": "x"}).problem(400, "limit")


def test_a_stored_result_is_at_home(proxy):
    for seed in range(6):
        content = samples.mtx(samples.random_matrix(SMALL, seed=400 + seed))
        as_json = proxy.post("/multiply", {"format": "json"}, content).json()
        for reply in [
            proxy.post("/multiply", {"format": "tensor"}, content),
            proxy.post("/multiply", files={"a": content}, fields={"format": "tensor"}),
            proxy.post("/multiply", json_body={"format": "tensor", "a": as_json}),
        ]:
            assert proxy.who_answered(reply.ok()) is proxy.home_of({})


@pytest.mark.parametrize(
    ("content_type", "disposition"),
    [
        ('boundary="x"', "Content-Type: text/plain; name=b\r\nContent-Disposition: form-data; name={}"),
        ("boundary=x; charset=UTF-8", 'Content-Disposition: form-data; name="{}"'),
        ("charset=UTF-8;Boundary=x", "content-disposition: form-data;Name={} ;filename*=utf-8''b"),
        ("boundary=x", 'Content-Disposition: form-data; note="; name=b"; name={}'),
    ],
)
def test_forms_are_read_as_any_library_writes_them(proxy, content_type, disposition):
    def post(**parts):
        body = "".join(f"--x\r\n{disposition.format(name)}\r\n\r\n{value}\r\n" for name, value in parts.items())
        headers = {"Content-Type": f"multipart/form-data; {content_type}"}
        return proxy.who_answered(proxy.post("/multiply", body=f"{body}--x--\r\n", headers=headers).ok())

    for seed in range(6):
        content = samples.mtx(samples.random_matrix(SMALL, seed=700 + seed)).decode()
        assert post(a=content) is proxy.who_answered(proxy.post("/multiply", body=content).ok())
        assert post(a=content, format="tensor") is proxy.home_of({})


def test_a_header_on_two_lines_is_one_list(proxy):
    for index in range(8):
        reply = proxy.curl("/tensors", "-i", "-H", f"Sinter-Affinity: {index}", "-H", "Sinter-Affinity: project")
        identity = re.search(rb"(?i)x-request-id: (\S+)", reply)[1].decode()
        home = proxy.home_of({"Sinter-Affinity": f"{index}, project"})
        wait_until(lambda identity=identity, home=home: identity in home.log_file.read_text(), 2)


@contextlib.contextmanager
def name_server(names):
    """Gives 127.0.0.1 for a name whose first label is in the set, which may change. Other names do not exist."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            question = query[12 : query.index(0, 12) + 5]
            exists = question[1 : 1 + question[0]].decode() in names
            has_answer = exists and question[-4:-2] == b"\0\1"
            head = query[:2] + struct.pack("!5H", 0x8180 if exists else 0x8183, 1, has_answer, 0, 0)
            answer = struct.pack("!3HIH4B", 0xC00C, 1, 1, 1, 4, 127, 0, 0, 1) * has_answer
            connection.sendto(head + question + answer, self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_a_name_that_stops_resolving_moves_no_home(proxy):
    homes, names = {token: proxy.home_of(bearer(token)) for token in TOKENS}, {"pod1", "pod2", "pod3"}
    variables = {f"SINTER_REPLICA_{n}": f"pod{n}.test:{replica.port}" for n, replica in enumerate(proxy.replicas, 1)}
    with name_server(names) as dns, Proxy(proxy.replicas, {**variables, "SINTER_PROXY_NAMESERVER": dns}) as named:

        def statuses():
            return [named.get("/tensors", headers=bearer(token)).status for token in TOKENS]

        wait_until(lambda: set(statuses()) == {200})
        names.remove("pod1")
        wait_until(lambda: "MAINT" in named.command("show stat home 4 -1"))
        assert statuses() == [503 if homes[token] is proxy.replicas[0] else 200 for token in TOKENS]
        names.add("pod1")
        wait_until(lambda: set(statuses()) == {200})
        assert {token: named.home_of(bearer(token)) for token in TOKENS} == homes


def test_homes_are_where_the_first_release_put_them(proxy):
    if not subprocess.check_output([HAPROXY, "-v"]).startswith(b"HAProxy version 2."):
        pytest.skip("HAProxy 3 places servers differently in its hash")
    ids = [proxy.replicas.index(proxy.home_of(bearer(token))) + 1 for token in TOKENS]
    assert ids == [3, 2, 3, 1, 2, 1, 1, 1, 1, 1, 3, 3]


@pytest.mark.parametrize("home", range(3))
def test_real_clients_keep_their_tensors(proxy, home, tmp_path):
    token, matrix = proxy.token_at(proxy.replicas[home]), samples.random_matrix(SMALL, seed=500 + home)
    with sinterd.Client(proxy.url, token, progress=lambda *_: None) as client:
        stored = client.store(matrix)
        assert ((stored @ stored @ stored).to_scipy() != matrix @ matrix @ matrix).nnz == 0
    samples.assert_equal(proxy.run(BUILD / "sinter", "multiply", stored.id, token=token), matrix @ matrix)
    tall, file = samples.random_matrix(LARGE, SMALL, per_row=1), tmp_path / "A.npz"
    file.write_bytes(samples.npz(tall))
    samples.assert_equal(proxy.run(BUILD / "sinter", "multiply", file, stored.id, token=token), tall @ matrix)


def test_people_with_one_token_can_spread_out_and_people_with_two_can_share(proxy):
    assert len({proxy.home_of({"Sinter-Affinity": f"project-{index}"}) for index in range(12)}) == 3
    assert len({proxy.home_of({"Sinter-Affinity": "project", **bearer(token)}) for token in TOKENS}) == 1


def test_a_large_upload_and_its_larger_reply_stream(proxy, tmp_path):
    matrix, file = samples.random_matrix(100_000), tmp_path / "A.npz"
    file.write_bytes(samples.npz(matrix))
    for framing in ([], ["-H", "Transfer-Encoding: chunked"]):
        samples.assert_equal(proxy.curl("/multiply", "-F", f"a=@{file}", *framing), matrix @ matrix)


def test_a_job_is_found_by_any_token_of_its_owner_even_after_a_reload_or_a_restart(proxy):
    jobs = [proxy.submit("/optimize", body=fresh_ir()) for _ in range(12)]
    jobs.append(proxy.submit("/run", **samples.endless()))
    old_worker = proxy.command("show info").split("\nPid: ")[1].split()[0]
    proxy.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: not os.path.exists(f"/proc/{old_worker}"))
    for job, token in itertools.product(jobs, TOKENS[1:5]):
        proxy.get(job, headers=bearer(token)).ok()
    proxy.restart()
    proxy.get(jobs[1], headers=bearer("wrong")).problem(401)
    for job in jobs:
        proxy.get(job, headers=bearer(TOKENS[5])).ok()
    proxy.get("/jobs/" + "0" * 32).problem(404)
    proxy.delete(jobs[-1]).ok()
    proxy.await_job(jobs[-1], "cancelled")
    proxy.await_job(jobs[0], "done")
    assert samples.FOLDED in proxy.get(f"{jobs[0]}/result").ok().text


def test_a_client_that_leaves_cancels_its_work(proxy):
    home = proxy.home_of({})
    before = home.metric("sinterd_cancellations_total")
    connection = proxy.send("POST", "/run", **samples.endless(1))
    wait_until(lambda: home.metric("sinterd_running") > 0)
    connection.close()
    home.await_metric("sinterd_cancellations_total", before + 1)


def test_the_daemons_still_guard_the_door(proxy):
    page = {"Host": "sinter.example", "Origin": "https://sinter.example"}
    proxy.post("/optimize", body=samples.FOLDABLE, headers=page).ok()
    proxy.post("/optimize", body=samples.FOLDABLE, headers={**page, "Origin": "https://other.example"}).problem(403)
    proxy.post("/optimize", body=samples.FOLDABLE, headers=bearer("wrong")).problem(401)
    proxy.get("/tensors", {"after": "secret"})
    wait_until(lambda: "/tensors" in proxy.log_file.read_text().splitlines()[-1])
    assert not any(word in proxy.log_file.read_text() for word in ("secret", "token-"))


@pytest.mark.parametrize("content_type", ["multipart/form-data", "multipart/form-data; boundary=x", "application/json"])
@pytest.mark.parametrize("body", [b"", b"--x\r\n\r\n\r\n--x", b'\0"a":"' * 10])
def test_a_malformed_body_gets_the_daemons_own_error(proxy, content_type, body):
    proxy.post("/multiply", body=body, headers={"Content-Type": content_type}).problem(400)
    assert "Lua" not in proxy.log_file.read_text()


def test_without_tokens_the_address_is_the_client_and_the_proxy_needs_naming():
    with replicas_behind_proxy("--allow-host", "sinter.example") as proxy:
        proxy.headers = {}
        stored = proxy.store(samples.column(3))
        for _ in range(4):
            proxy.get(f"/tensors/{stored}", headers={"Host": "sinter.example"}).ok()
        proxy.get("/tensors", headers={"Host": "other.example"}).problem(403, "--allow-host")


def test_a_draining_replica_gets_no_work_and_still_answers_for_its_jobs(proxy):
    home, job = proxy.home_of({}), proxy.submit("/run", **samples.endless(2))
    home.process.terminate()
    wait_until(lambda: home.get("/readyz").status == 503)
    for _ in range(12):
        assert proxy.who_answered(proxy.post("/optimize", body=fresh_ir()).ok()) is not home
    proxy.get("/readyz").ok()
    proxy.await_job(job, "running")
    proxy.delete(job).ok()
    assert home.process.wait(20) == 0
    proxy.bring_back(home)


def test_one_replica_is_killed_under_load(proxy):
    victim, survivor = proxy.replicas[:2]
    theirs, others = bearer(proxy.token_at(victim)), bearer(proxy.token_at(survivor))
    content = samples.mtx(samples.random_matrix(SMALL, seed=600))
    tensor = proxy.post("/tensors", body=content, headers=theirs).ok().headers["Location"]
    proxy.post("/tensors", body=content, headers=others).ok()
    job = proxy.submit("/run", headers=theirs, **samples.endless(3))
    texts = [f"// kept {index}\n{samples.FOLDABLE}" for index in range(18)]
    holders = {text: proxy.who_answered(proxy.post("/optimize", body=text).ok()) for text in texts}
    under_way = threading.Semaphore(0)

    def work(seed):
        matrix = samples.random_matrix(SMALL, seed=seed)
        reply = proxy.post("/multiply", files={"a": samples.mtx(matrix)}, headers={**theirs, **NO_STORE})
        under_way.release()
        samples.assert_equal(reply.ok().body, matrix @ matrix)
        assert samples.FOLDED in proxy.post("/optimize", body=fresh_ir(), headers=theirs).ok().text

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        results = pool.map(work, range(120))
        assert all(under_way.acquire(timeout=20) for _ in range(30))
        # Frozen first, so that it is sure to die with a request in hand.
        victim.process.send_signal(signal.SIGSTOP)
        in_hand = proxy.send("POST", "/optimize", body=next(text for text in texts if holders[text] is victim))
        wait_until(lambda: not under_way.acquire(timeout=0.1))
        victim.kill()
        assert samples.FOLDED in proxy.receive(in_hand).ok().text
        list(results)

    wait_until(lambda: proxy.count_ready() == 2)
    assert all(proxy.post("/optimize", body=text).was_cached for text in texts if holders[text] is not victim)
    large = {"a": samples.npz(samples.random_matrix(LARGE))}
    proxy.post("/multiply", files=large, headers={**theirs, "Sinter-Form": "files"}).ok()
    proxy.await_job(proxy.submit("/multiply", body=content, headers=theirs), "done")
    proxy.get(tensor, headers=others).ok()
    for refused in [
        proxy.get(tensor, headers=theirs),
        proxy.get(job, headers=others),
        proxy.get("/jobs/" + "0" * 32, headers=others),
        proxy.post("/multiply", files={**large, "format": (None, "tensor")}, headers=theirs),
        proxy.post("/tensors", body=content, headers=theirs),
        proxy.post("/run", headers={**theirs, **AS_JOB}, **samples.endless(4)),
    ]:
        assert refused.problem(503, "replica") and refused.headers["Retry-After"].isdigit()

    proxy.bring_back(victim)
    proxy.get(tensor, headers=theirs).ok()
    assert proxy.get(job, headers=theirs).json()["state"] == "failed"
    assert all(proxy.who_answered(proxy.post("/optimize", body=text)) is holders[text] for text in texts)
