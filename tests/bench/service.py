#!/usr/bin/python3
"""Holds build/sinterd to its promises as a shared service. Each mode prints its figures, and fails if one falls short.

lanes:     small /optimize requests while 24 heavy products are under way: under 50 ms at the 95th percentile
cores:     more heavy work than --threads: the process keeps to that many cores
cancel:    from a disconnect, a deadline or DELETE /jobs/{id} until a kernel, a pass or a program has stopped: 100 ms
refusals:  work that is far over a limit: refused within a second
fusion:    a product of 1.6e9 entries, reduced and cut to ten a row: under 200 MiB
memory:    --memory 512M under a crowd of large uploads, results and modules: never 640 MiB resident
unpacking: the same under xz, zstd, zip and tar files, gzip bodies and JSON that each take much to read
downloads: the same with a program that holds the whole budget, and 500 clients that read nothing
soak:      100,000 mixed requests: memory and descriptors stay flat
"""

import argparse
import contextlib
import gzip
import os
import statistics
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent.parent / folder) for folder in (".", "support")]

import samples  # noqa: E402
from harness import AS_JOB, NO_STORE, Daemon, multipart, wait_until  # noqa: E402

MEBIBYTE = 2**20


def report(what, figure, limit, unit):
    print(f"{what:58} {figure:8.1f} {unit} (limit {limit:g})", flush=True)
    return figure < limit


def drain(connection):
    """Reads a reply of any length; gives its status and length."""
    with contextlib.closing(connection):
        response, block, length = connection.getresponse(), bytearray(MEBIBYTE), 0
        while count := response.readinto(block):
            length += count
        return response.status, length


def milliseconds(act):
    start = time.perf_counter()
    act()
    return 1000 * (time.perf_counter() - start)


def lanes():
    matrix = samples.npz(samples.random_matrix(20_000, per_row=100))
    with Daemon() as daemon, ThreadPoolExecutor(24) as crowd:

        def heavy(index):
            query = {"then": f"apply:min:{index + 1},reduce:plus"}
            return drain(daemon.send("POST", "/multiply", query, matrix))

        products, times = [crowd.submit(heavy, index) for index in range(24)], {1: [], 400: [], 10_000: []}
        while not all(product.done() for product in products):
            for functions, taken in times.items():
                source = samples.many_functions(functions) + f"// {len(taken)}"
                taken.append(milliseconds(lambda: drain(daemon.send("POST", "/optimize", None, source))))  # noqa: B023
            time.sleep(0.005)
        assert {product.result()[0] for product in products} == {200}
    return [
        report(
            f"{functions} functions, 95th percentile of {len(taken)}",
            statistics.quantiles(taken, n=20)[-1],
            50 if functions < 1000 else 500,
            "ms",
        )
        for functions, taken in times.items()
    ]


def cores():
    with Daemon("--threads", 1, "--workers", 4) as daemon:

        def processor_seconds():
            fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()
            return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

        works = [("/run", samples.endless(variant)) for variant in range(2)]
        works += [
            ("/multiply", samples.outer_product(300_000 + variant, then="apply:sqrt,reduce:max"))
            for variant in range(2)
        ]
        connections = [daemon.send("POST", path, **request) for path, request in works]
        daemon.await_metric('sinterd_running{lane="heavy"}', len(works))
        before, start = processor_seconds(), time.perf_counter()
        time.sleep(3)
        used = 100 * (processor_seconds() - before) / (time.perf_counter() - start)
        for connection in connections:
            connection.close()
    return [report("four heavy requests with --threads 1", used, 110, "% of a core")]


def cancel():
    works = {
        "kernel": ("/multiply", samples.outer_product(300_000, then="apply:sqrt,reduce:max")),
        "pass": (
            "/optimize",
            {"query": {"passes": ",".join(["canonicalize"] * 1000)}, "body": samples.many_functions(20_000)},
        ),
        "program": ("/run", samples.endless()),
    }
    verdicts, timeout = [], 1
    with Daemon("--timeout", timeout) as daemon:

        def time_to_stop(stop):
            daemon.await_metric("sinterd_running", 1)
            time.sleep(0.3)
            return milliseconds(lambda: (stop(), daemon.await_metric("sinterd_running", 0)))

        for name, (path, request) in works.items():
            connection = daemon.send("POST", path, **request)
            verdicts.append(report(f"{name}: disconnect", time_to_stop(connection.close), 100, "ms"))
            job = daemon.submit(path, **request)
            verdicts.append(report(f"{name}: DELETE", time_to_stop(lambda: daemon.delete(job)), 100, "ms"))  # noqa: B023
            connection = daemon.send("POST", path, **request)
            late = milliseconds(connection.getresponse) - 1000 * timeout
            verdicts.append(report(f"{name}: past the deadline", late, 100, "ms"))
    return verdicts


def refusals():
    claim = f"%%MatrixMarket matrix coordinate real general\n{10**9} {10**9} {10**12}\n1 1 1\n"
    requests = {
        "a product of 4e10 entries": ("/multiply", samples.outer_product(200_000)),
        "IR nested 200,000 deep": ("/optimize", {"body": "module {" * 200_000}),
        "a header that claims 1e12 entries": ("/multiply", {"body": claim}),
    }
    verdicts = []
    with Daemon() as daemon:
        for name, (path, request) in requests.items():
            start = time.perf_counter()
            status, _ = drain(daemon.send("POST", path, **request))
            assert status in (413, 422)
            verdicts.append(report(f"{name} ({status})", 1000 * (time.perf_counter() - start), 1000, "ms"))
    return verdicts


def fusion():
    with Daemon() as daemon:
        total = daemon.post("/multiply", **samples.outer_product(40_000, then="apply:min:2.5,select:gt:0,reduce:plus"))
        top = daemon.post("/multiply", **samples.outer_product(40_000, then="top:10", format="tensor"))
        assert (total.json()["value"], top.json()["entries"]) == (40_000**2, 400_000)
        print(total.headers["Server-Timing"], top.headers["Server-Timing"], sep="\n")
        return [report("peak resident", daemon.memory() / MEBIBYTE, 200, "MiB")]


def memory():
    operand, module = samples.npz(samples.random_matrix(1_000_000, per_row=4)), samples.many_functions(100_000).encode()
    padded = [samples.column(10), *[b"%" + b" " * (MEBIBYTE - 2) + b"\n"] * 700]
    requests = [("/multiply", samples.outer_product(length, format="npz")) for length in (4000, 5500, 5501, 8000)]
    requests += [("/multiply", {"query": {"then": f"top:{count}"}, "body": operand}) for count in (1, 2, 3, 4)]
    requests += [("/optimize", {"body": module}), ("/optimize", {"json_body": {"ir": module.decode()}})]
    requests += [("/tensors", {"body": iter(padded)})]
    with Daemon("--memory", "512M", "--workers", 4) as daemon, ThreadPoolExecutor(len(requests)) as crowd:
        stalled = [daemon.send("POST", "/multiply", **samples.outer_product(1000), headers=NO_STORE) for _ in range(20)]
        uploading = [daemon.socket() for _ in range(400)]
        for connection in uploading:
            connection.sendall(
                b"POST /tensors HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n" + bytes(900_000)
            )
        replies = list(crowd.map(lambda request: drain(daemon.send("POST", request[0], **request[1])), requests))
        print("statuses and MiB:", [(status, length // MEBIBYTE) for status, length in replies])
        for connection in stalled + uploading:
            connection.close()
        verdict = report("peak resident", daemon.memory() / MEBIBYTE, 640, "MiB")
    return [verdict, all(status in (200, 201) for status, _ in replies)]


def unpacking():
    text, many = samples.comments(150), samples.zipped((str(index), b"") for index in range(400_000))
    bodies = [
        samples.xz(text, 2**28),
        samples.zstd_comments(300, 27),
        samples.zipped([("a.mtx", text)], zipfile.ZIP_LZMA),
    ]
    bodies += [many, samples.sparse_tar(20_000_000), samples.xz(samples.comments(700), 2**30)]
    requests = [("/tensors", {"body": body}) for body in bodies * 2]
    requests += [("/multiply", samples.outer_product(length, format="npz")) for length in (6400, 6401)]
    requests += [("/optimize", {"json_body": {"ir": "//" + "\t" * 100 * MEBIBYTE + str(index)}}) for index in range(2)]
    requests += [("/multiply", {"json_body": {"a": {"shape": [1, 1], "data": [[0, 0, 1]] * 5_000_000}}})]
    with Daemon("--memory", "512M", "--workers", 8) as daemon, ThreadPoolExecutor(len(requests)) as crowd:
        uploading = [daemon.socket() for _ in range(400)]
        head = b"POST /tensors HTTP/1.1\r\nHost: localhost\r\nContent-Encoding: gzip\r\nContent-Length: 9999999\r\n\r\n"
        start = head + gzip.compress(os.urandom(200_000))[:-8]
        for connection in uploading:
            connection.sendall(start)
        replies = list(crowd.map(lambda request: drain(daemon.send("POST", request[0], **request[1])), requests))
        print("statuses:", [status for status, _ in replies])
        for connection in uploading:
            connection.close()
        verdict = report("peak resident", daemon.memory() / MEBIBYTE, 640, "MiB")
    return [verdict, all(status < 500 for status, _ in replies)]


def downloads():
    with Daemon("--memory", "512M") as daemon:
        request = samples.outer_product(1000)
        daemon.post("/multiply", **request).ok()
        encodings = ["gzip", "identity"] * 250
        stalled = [daemon.send("POST", "/multiply", **request, headers={"Accept-Encoding": name}) for name in encodings]
        job = daemon.submit("/run", {"passes": ""}, body=samples.hoarder(511 * MEBIBYTE))
        wait_until(lambda: daemon.memory() > 512 * MEBIBYTE)
        time.sleep(5)
        assert daemon.delete(job).json()["state"] == "cancelled"
        for connection in stalled:
            connection.close()
        return [report("peak resident", daemon.memory() / MEBIBYTE, 640, "MiB")]


def soak():
    matrix = samples.mtx(samples.random_matrix(30))
    with Daemon("--memory", "256M", "--cache-size", "4M", "--job-lifetime", 1, "--quiet") as daemon:
        stored = daemon.store(matrix)

        def requests(turn):
            body, content_type = multipart({"a": matrix + b"%% %d\n" % turn})
            yield from [("POST", "/optimize", f"{samples.FOLDABLE}// {turn} {step}", {}) for step in range(10)]
            yield "POST", "/optimize", "not ir", {}
            yield "POST", "/optimize?pases=cse", "", {}
            yield "POST", "/multiply", body, {"Content-Type": content_type, "Accept-Encoding": "gzip"}
            yield "POST", f"/multiply?a={stored}&then=reduce:plus", "", AS_JOB if turn % 20 == 0 else {}
            yield "POST", "/multiply", b"%%MatrixMarket " * (80_000 if turn % 50 == 0 else 1), {}
            yield "POST", f"/run?arg0={turn % 100}", samples.COUNTER, NO_STORE
            yield "GET", f"/tensors/{stored}?format=npz", None, {}
            yield from [("GET", path, None, {}) for path in ("/healthz", "/metrics", "/nothing")]

        def client(turn):
            with contextlib.closing(daemon.connect()) as connection:
                for request in requests(turn):
                    connection.request(*request)
                    response = connection.getresponse()
                    assert response.read() and response.status < 500, response.status
                if turn % 25 == 0:
                    connection.request("POST", "/run?arg0=-1", samples.COUNTER)  # and leaves

        def measure(turns):
            with ThreadPoolExecutor(3) as clients:
                list(clients.map(client, turns))
            wait_until(lambda: daemon.metric("sinterd_connections") == 1 and daemon.metric("sinterd_running") == 0)
            time.sleep(0.2)
            return daemon.memory("VmRSS") / MEBIBYTE, len(daemon.open_files())

        warm, end = measure(range(1000)), measure(range(1000, 5000))
    print(
        f"after 20,000 requests {warm[0]:.1f} MiB and {warm[1]} descriptors; after 100,000, {end[0]:.1f} and {end[1]}"
    )
    return [
        report("growth in memory", end[0] - warm[0], 8, "MiB"),
        report("growth in descriptors", end[1] - warm[1], 1, ""),
    ]


def main():
    modes = {
        mode.__name__: mode for mode in (lanes, cores, cancel, refusals, fusion, memory, unpacking, downloads, soak)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", nargs="?", choices=modes, help="all of them by default")
    chosen = parser.parse_args().mode
    verdicts = [verdict for name, mode in modes.items() if chosen in (None, name) for verdict in mode()]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
