"""Drives build/tools/convert."""

import json
import subprocess

import pytest
from project import BUILD

REFUSED = 4


class Converter:
    def __init__(self, folder):
        self.folder = folder

    def run(self, content, name, target, *options):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        done = subprocess.run([BUILD / "tools" / "convert", path, target, *options], capture_output=True, timeout=120)
        assert done.returncode in (0, REFUSED), done.stderr.decode(errors="replace")
        return done.returncode, done.stdout, done.stderr.decode()

    def write(self, content, name, target, *options):
        status, output, messages = self.run(content, name, target, *options)
        assert status == 0, messages
        return output

    def run_every_way(self, content, name, options):
        """From disk, and from memory with each allocation refused in turn: the outcome must be the same."""
        outcome = self.run(content, name, "json", *options)
        assert self.run(content, name, "json", "--in-memory", "--sweep", "--threads=1", *options) == outcome
        return outcome

    def read(self, content, name="upload", *options):
        """The tensor in the JSON form, with `notes` as one string."""
        status, output, messages = self.run_every_way(content, name, options)
        assert status == 0, messages
        tensor = json.loads(output)
        order = len(tensor["shape"])
        elements = self.write(content, name, "elements", *options).decode().splitlines()[1:]
        assert {tuple(map(int, line.split()[:-1])) for line in elements} == {
            tuple(entry[:order]) for entry in tensor["data"]
        }
        return tensor | {"notes": messages}

    def refusal(self, content, name="upload", *options):
        status, _, messages = self.run_every_way(content, name, options)
        assert status == REFUSED
        return next(line for line in messages.splitlines() if ": error: " in line)


@pytest.fixture
def converter(tmp_path):
    return Converter(tmp_path)
