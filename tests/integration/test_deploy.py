"""The files in deploy/: each is put to its own checker, and held to what the real daemon needs."""

import contextlib
import functools
import os
import platform
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import samples
import yaml
from harness import Daemon, wait_until
from project import BUILD, ROOT

DEPLOY = ROOT / "deploy"
UNIT = (DEPLOY / "sinterd.service").read_text()
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
IMAGE_ENVIRONMENT = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", DOCKERFILE, re.M)[1].split())
IMAGE_PORT = int(IMAGE_ENVIRONMENT["SINTERD_LISTEN"].split(":")[1])


def output_of(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def unit_values(name):
    return re.findall(rf"^{name}=(.*)", UNIT, re.M)


@functools.cache
def daemon_help():
    return output_of(BUILD / "sinterd", "--help")


def longest_drain():
    return sum(
        int(re.search(rf"^ *--{flag} .*?(\d+)\)$", daemon_help(), re.M)[1]) for flag in ("timeout", "idle-timeout")
    )


@contextlib.contextmanager
def daemon_with(environment, tmp_path):
    """The daemon ignores a variable that it does not know, so a misspelt one would go unnoticed."""
    for name in environment:
        assert "--" + name.removeprefix("SINTERD_").lower().replace("_", "-") + " " in daemon_help()
    (tmp_path / "tokens").write_text("token")
    with Daemon(environment={**environment, "SINTERD_TOKEN_FILE": tmp_path / "tokens"}) as daemon:
        yield daemon


def test_systemd_accepts_the_unit_and_rates_it_well(tmp_path):
    unit = tmp_path / "sinterd.service"
    unit.write_text(UNIT.replace("/usr/bin/sinterd", str(BUILD / "sinterd")))
    # A misspelt setting is only a warning.
    assert "sinterd.service" not in output_of("systemd-analyze", "verify", "--man=no", unit)
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
    assert int(*unit_values("TimeoutStopSec")) > longest_drain()


def system_calls_in(group):
    if not group.startswith("@"):
        return {group}
    listed = re.findall(r"^ +([@\w-]+)$", output_of("systemd-analyze", "syscall-filter", group), re.M)
    return set().union(*map(system_calls_in, listed))


def test_the_unit_allows_every_system_call_that_the_daemon_makes(tmp_path):
    allowed = set()
    for value in unit_values("SystemCallFilter"):
        named = set().union(*map(system_calls_in, value.removeprefix("~").split()))
        allowed = allowed - named if value.startswith("~") else allowed | named
    log, trace = tmp_path / "log", tmp_path / "trace"
    command = [BUILD / "sinterd", "--listen", "127.0.0.1:0", "--data", tmp_path / "data", "--threads", "2"]
    with log.open("w") as errors, subprocess.Popen(["strace", "-f", "-o", trace, *command], stderr=errors) as tracer:
        try:
            url = wait_until(lambda: re.search(r'"url":"(.*?)"', log.read_text()))[1]
            output_of(ROOT / "tests/smoke.sh", url)
            lowering = f"{url}/optimize?passes=convert-to-llvm"
            assert "llvm.func" in output_of(
                "curl", "-fsS", "--noproxy", "*", "--data-binary", samples.FOLDABLE, lowering
            )
            # Large enough for threads, spool files and huge pages.
            (tmp_path / "A.npz").write_bytes(samples.npz(samples.random_matrix(100_000)))
            output_of("curl", "-fsS", "--noproxy", "*", "-Fa=@A.npz", "-oC.npz", f"{url}/multiply", cwd=tmp_path)
        finally:
            os.kill(int(Path(f"/proc/{tracer.pid}/task/{tracer.pid}/children").read_text()), signal.SIGTERM)
    calls = trace.read_text()
    made = set(re.findall(r"^\d+ +(\w+)\(", calls, re.M))
    assert tracer.returncode == 0 and {"execve", "fsync", "madvise", "landlock_restrict_self"} <= made
    assert made - allowed <= ({"fchown"} if os.geteuid() == 0 else set())  # SQLite's, as root only
    assert set(re.findall(r"socket(?:pair)?\((\w+)", calls)) <= set(unit_values("RestrictAddressFamilies")[0].split())
    assert "PROT_WRITE|PROT_EXEC" not in calls


def test_the_images_context_is_enough_to_build_from(tmp_path):
    for pattern in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M):
        for kept in ROOT.glob(pattern):
            copy = tmp_path / kept.relative_to(ROOT)
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                (shutil.copytree if kept.is_dir() else shutil.copy)(kept, copy)
    assert "-o build/sinterd" in output_of("make", "--dry-run", "all", cwd=tmp_path, env={"PATH": os.environ["PATH"]})


def test_the_image_installs_every_library_that_the_programs_need():
    if platform.freedesktop_os_release().get("VERSION_CODENAME", "unknown") not in DOCKERFILE:
        pytest.skip("libraries have other names in the image's release of Debian")
    installed = set(DOCKERFILE.rsplit("FROM ", 1)[1].replace(";", " ").split()) | {"libc6", "libgcc-s1"}
    if "curl" in installed:
        installed.add("libcurl4")
    needed = set(re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", *BUILD.glob("sinter*"))))
    owners = output_of("dpkg-query", "--search", *(f"*/lib/*{library}" for library in needed))
    found = re.findall(r"^([^:\s]+?)(?:t64)?:.*/(.*)", owners, re.M)
    assert needed == {library for package, library in found if package in installed}


def test_compose_accepts_its_file_which_fits_the_image(tmp_path):
    configuration = yaml.safe_load(output_of("docker-compose", "-f", DEPLOY / "compose.yaml", "config"))
    assert list(configuration["services"]) == ["sinterd"]
    service = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["sinterd"]
    assert (DEPLOY / service["build"]["context"] / service["build"]["dockerfile"]).is_file()
    assert service["ports"][0].endswith(f":{IMAGE_PORT}")
    assert service["volumes"] == [f"data:{IMAGE_ENVIRONMENT['SINTERD_DATA']}"]
    assert service["environment"]["SINTERD_TOKEN_FILE"] == f"/run/secrets/{service['secrets'][0]}"
    assert int(service["stop_grace_period"].removesuffix("s")) > longest_drain()
    with daemon_with(IMAGE_ENVIRONMENT | service["environment"], tmp_path) as daemon:
        daemon.get("/tensors").problem(401)


@pytest.fixture(scope="module")
def pod():
    manifests = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    return next(manifest for manifest in manifests if manifest["kind"] == "StatefulSet")["spec"]["template"]["spec"]


def test_the_pod_fits_the_image(pod):
    (container,) = pod["containers"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    assert container["image"].endswith(":" + output_of(BUILD / "sinterd", "--version").split()[1])
    assert container["ports"][0]["containerPort"] == IMAGE_PORT
    assert mounts["data"] == IMAGE_ENVIRONMENT["SINTERD_DATA"]
    assert {"name": "SINTERD_TOKEN_FILE", "value": f"{mounts['tokens']}/tokens"} in container["env"]
    assert f"\nUSER {pod['securityContext']['runAsUser']}:" in DOCKERFILE
    pause = int(container["lifecycle"]["preStop"]["exec"]["command"][1])
    assert pod["terminationGracePeriodSeconds"] > pause + longest_drain()


def test_the_pods_probes_need_no_token_and_a_drain_fails_only_readiness(pod, tmp_path):
    (container,) = pod["containers"]
    environment = IMAGE_ENVIRONMENT | {variable["name"]: variable["value"] for variable in container["env"]}
    with daemon_with(environment, tmp_path) as daemon:

        def probes():
            kinds = ("startupProbe", "livenessProbe", "readinessProbe")
            return [daemon.get(container[kind]["httpGet"]["path"]).status for kind in kinds]

        assert probes() == [200, 200, 200]
        daemon.submit("/run", headers={"Authorization": "Bearer token"}, **samples.endless())
        daemon.process.terminate()
        wait_until(lambda: probes() == [200, 200, 503])
