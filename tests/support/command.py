"""Run the command line in this process, as a user would from a shell."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from inferward.cli.main import run


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def error_line(self):
        """Checks that bad input got status 2, one line, and no report."""
        assert (self.status, self.out) == (2, ""), self
        [line] = self.err.splitlines()
        return line


def inferward(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            run([str(argument) for argument in arguments])
        except SystemExit as leaving:
            status = leaving.code or 0
    return Result(status, out.getvalue(), err.getvalue())


def scan_report(*arguments):
    result = inferward("scan", "--format", "json", *arguments)
    assert result.status == 0, result.err
    return json.loads(result.out)


def scan_one(*arguments):
    [deployment] = scan_report(*arguments)["deployments"]
    return deployment


def versions(deployment, name, serving=None):
    copies = [c for c in deployment["components"] if c["name"] == name]
    return [c["version"] for c in copies if serving in (None, c["serving"])]


def verdict(deployment, advisory):
    """None where there is no finding."""
    found = [f["verdict"] for f in deployment["findings"] if advisory in (f["id"], *f["aliases"])]
    assert len(found) < 2
    return found[0] if found else None
