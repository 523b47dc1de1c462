"""Starts the real HAProxy in front of daemons."""

import csv
import grp
import os
import pwd
import shutil
import socket
import subprocess

from harness import Daemon, wait_until
from project import ROOT

HAPROXY = shutil.which("haproxy", path=os.environ["PATH"] + ":/usr/sbin")
TOKENS = [f"token-{index}" for index in range(12)]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Proxy(Daemon):
    """HAProxy, asked as a daemon is. Nothing in its configuration is changed but through the variables it offers."""

    def __init__(self, replicas, variables=None, recipe=ROOT / "deploy/haproxy.cfg"):
        super().__init__(environment=variables or {})
        self.replicas, self.recipe, self.headers = replicas, recipe, bearer(TOKENS[0])

    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as listener, self.log_file.open("w") as log:
            self.port = listener.getsockname()[1]
            self.url = f"http://127.0.0.1:{self.port}"
            environment = {
                "SINTER_PROXY_LISTEN": f"fd@{listener.fileno()}",
                "SINTER_PROXY_FOLDER": self.folder.name,
                "SINTER_PROXY_USER": pwd.getpwuid(os.getuid()).pw_name,
                "SINTER_PROXY_GROUP": grp.getgrgid(os.getgid()).gr_name,
            }
            for number, replica in enumerate(self.replicas, 1):
                environment[f"SINTER_REPLICA_{number}"] = f"127.0.0.1:{replica.port}"
            self.process = subprocess.Popen(
                [HAPROXY, "-W", "-dW", "-f", self.recipe],
                env=environment | self.environment,
                pass_fds=[listener.fileno()],
                stdout=log,
                stderr=log,
            )
        wait_until(lambda: self.get("/readyz").status == 200)

    def kill(self):
        self.process.terminate()  # SIGKILL would leave the worker behind
        self.process.wait()

    stop = kill

    def command(self, line):
        with socket.socket(socket.AF_UNIX) as admin:
            admin.connect(f"{self.folder.name}/admin.sock")
            admin.sendall(f"{line}\n".encode())
            return admin.makefile().read()

    def count_ready(self):
        rows = csv.DictReader(self.command("show stat any 4 -1").splitlines())
        return sum(row["status"].startswith("UP") for row in rows)

    def who_answered(self, reply):
        identity = reply.headers["X-Request-Id"]
        return wait_until(lambda: next((one for one in self.replicas if identity in one.log_file.read_text()), None))

    def home_of(self, headers):
        return self.who_answered(self.get("/tensors", headers=headers).ok())

    def token_at(self, replica):
        return next(token for token in TOKENS if self.home_of(bearer(token)) is replica)

    def bring_back(self, replica):
        replica.flags += ["--listen", f"127.0.0.1:{replica.port}"]
        replica.start()
        wait_until(lambda: self.count_ready() == 3)

    def run(self, *command, token=TOKENS[0]):
        environment = {"PATH": os.environ["PATH"], "SINTER_URL": self.url, "SINTER_TOKEN": token}
        return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, timeout=60).stdout

    def curl(self, path, *arguments, token=TOKENS[0]):
        return self.run("curl", "-fsS", "-H", f"Authorization: Bearer {token}", *arguments, self.url + path)

    def total(self, metric):
        return sum(replica.metric(metric) for replica in self.replicas)
