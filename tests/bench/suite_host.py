"""Runs wgtune and wgtuned for suite.py, apart from any daemon or store of the user's."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

# A message as `wgtune --json` prints it.
Reply = dict[str, Any]


class HostError(Exception):
    """A command failed, or a daemon did not start or stop."""


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise HostError(f"waited a minute for {what}")
        time.sleep(0.02)


def has_exited(pid: int) -> bool:
    """Also true of a zombie, since in a container nothing may ever reap it."""
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


class Host:
    """The programs in `programs`, with their socket and store in `folder`."""

    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs = programs.resolve()
        self._folder = folder
        self._environment = {
            **{key: value for key, value in os.environ.items() if key != "WGTUNE_SOCKET"},
            "WGTUNE_SYSTEM_SOCKET": str(folder / "no-system-daemon"),
            "XDG_RUNTIME_DIR": str(folder),
            "XDG_STATE_HOME": str(folder),
            "__GL_SHADER_DISK_CACHE": "0",
            "MESA_SHADER_CACHE_DISABLE": "true",
        }

    @contextlib.contextmanager
    def daemon(self) -> Iterator[None]:
        """Keeps a daemon running, which the commands then use."""
        socket = self._folder / "wgtune.sock"
        self._environment["WGTUNE_SOCKET"] = str(socket)
        command = [f"{self._programs}/wgtuned", f"--socket={socket}", f"--db={self._folder}/db"]
        log_path = self._folder / "log"
        with (
            log_path.open("w") as log,
            subprocess.Popen(command, env=self._environment, stderr=log) as process,
        ):
            try:
                wait_until(
                    lambda: process.poll() is not None or self._run("status").returncode == 0,
                    "wgtuned to start",
                )
                if process.returncode is not None:
                    raise HostError(log_path.read_text().strip())
                yield
            finally:
                process.terminate()

    def tune_afresh(self, *arguments: str) -> Reply:
        """Measures a job anew, and leaves no pin behind to join the next one's final race."""
        job = self._tune(*arguments, "--force")
        if job["state"] == "DONE":
            self._ask("unpin", str(job["pin_id"]))
        return job

    def tune_with_no_daemon(self, *arguments: str) -> tuple[Reply, float]:
        """Returns the job, and the milliseconds of a command that must first start its daemon."""
        try:
            start = time.perf_counter()
            job = self._tune(*arguments)
            return job, (time.perf_counter() - start) * 1000
        finally:
            self._stop_automatic_daemon()

    def _stop_automatic_daemon(self) -> None:
        status = self._ask("status")
        os.kill(status["pid"], signal.SIGTERM)
        # A worker that still held the device would make the next start a warm one.
        for pid in (status["pid"], status.get("worker_pid", 0)):
            wait_until(functools.partial(has_exited, pid), f"process {pid} to exit")

    def _tune(self, *arguments: str) -> Reply:
        """An inconclusive job is a result, and counts against the tuner."""
        result = self._run("tune", *arguments)
        job: Reply = json.loads(result.stdout or "{}")
        if job.get("state") not in ("DONE", "INCONCLUSIVE"):
            raise HostError(job.get("error") or result.stderr.strip())
        return job

    def _ask(self, *arguments: str) -> Reply:
        result = self._run(*arguments)
        if result.returncode != 0:
            raise HostError(result.stderr.strip())
        reply: Reply = json.loads(result.stdout)
        return reply

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self._programs / "wgtune", *arguments, "--json"],
            env=self._environment,
            capture_output=True,
            text=True,
            check=False,
        )
