"""A real Neo4j, PostgreSQL, PgBouncer and witness on loopback. The two databases can be restarted with their data."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg
from filelock import FileLock
from neo4j import GraphDatabase

from tests.support import ROOT, need

PASSWORD = "s3cret-of-the-tests"
ENVIRONMENT = dict(os.environ)
"""From before the tests move the cache folder, which has Neo4j's jars and what Go has compiled."""
_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1g -XX:ReservedCodeCacheSize=256m"
"""The quick compiler alone: tests plan many small queries, and never run long enough to gain from the other."""
_NEO4J = """
dbms.cypher.statistics_divergence_threshold=1.0
internal.cypher.statistics_divergence_target=1.0
dbms.cypher.min_replan_interval=1h
internal.cypher.use_parameter_size=false
"""
"""A query is planned once, and not again for each ledger and each length of its parameters."""


@contextmanager
def closed_port():
    """A port of the test's own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


class Service:
    def __init__(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.folder = Path(tempfile.mkdtemp(prefix="sbl-service-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self):
        self.process.send_signal(self.ABRUPT_END)
        self.process.wait()
        if self.process.stdout:
            self.process.stdout.close()


class Neo4j(Service):
    ABRUPT_END = signal.SIGKILL

    @property
    def url(self):
        return f"bolt://127.0.0.1:{self.port}"

    def start(self):
        need("a real Neo4j needs a JDK (17 or later) and Maven", "javac", "mvn")
        command = [ROOT / "tools" / "neo4j", str(self.port), self.folder]
        (self.folder / "neo4j.conf").write_text(_NEO4J)
        environment = {**ENVIRONMENT, "JDK_JAVA_OPTIONS": _JAVA}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        assert any("ready" in line for line in self.process.stdout), "Neo4j did not start"

    def forget_plans(self):
        """Those that were made for a small ledger, or from its statistics, can be very slow on a large one."""
        with GraphDatabase.driver(self.url) as driver:
            driver.execute_query("CALL db.prepareForReplanning()")

    def empty(self):
        with GraphDatabase.driver(self.url) as driver:
            driver.execute_query("MATCH (n) DETACH DELETE n")


class Postgres(Service):
    ABRUPT_END = signal.SIGQUIT

    def __init__(self):
        self.path = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
        need("PostgreSQL is not installed", shutil.which("initdb", path=self.path) or "initdb")
        super().__init__()
        self._numbers = count()
        self._options = {"cwd": self.folder, "env": {"PATH": self.path}, "stdout": subprocess.DEVNULL}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self.folder, "nobody")
            self._options["user"] = "nobody"
        made = "initdb -D data -U sbl_owner -E UTF8 -A scram-sha-256 --pwfile password --no-sync"
        subprocess.run(made.split(), check=True, **self._options)

    def start(self):
        command = f"postgres -D data -p {self.port} -h 127.0.0.1 -k {self.folder} -c log_min_messages=panic"
        self.process = subprocess.Popen(command.split(), **self._options)
        while self.process.poll() is None:
            try:
                return psycopg.connect(self.url("postgres")).close()
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise AssertionError("PostgreSQL did not start")

    def url(self, database, role="sbl_owner"):
        return f"postgresql://{role}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def database(self):
        """The owner's URL of a new one, with the roles of deploy/roles.sql."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'ledger{next(self._numbers)}')}")
        environment = {"PATH": self.path, "SBL_WRITER_PASSWORD": PASSWORD, "SBL_READER_PASSWORD": PASSWORD}
        script = ["psql", "-f", ROOT / "deploy" / "roles.sql", self.url(name)]
        subprocess.run(script, env=environment, check=True, capture_output=True)  # the roles may exist already
        return self.url(name)


class PgBouncer(Service):
    """In front of a `Postgres`, with lines of settings such as `pool_mode = session`."""

    ABRUPT_END = signal.SIGKILL

    def __init__(self, postgres, *settings):
        self._program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or "pgbouncer"
        need("PgBouncer is not installed", self._program)
        super().__init__()
        self._behind = postgres.port
        lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]", *settings]
        lines += ["listen_addr = 127.0.0.1", f"listen_port = {self.port}", "unix_socket_dir ="]
        lines += ["auth_type = scram-sha-256", "auth_file = users"]
        (self.folder / "settings.ini").write_text("\n".join(lines) + "\n")
        (self.folder / "users").write_text(f'"sbl_owner" "{PASSWORD}"\n')

    def start(self):
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(self.folder, user)
        self.process = subprocess.Popen([self._program, "-q", "settings.ini"], cwd=self.folder, user=user)
        while self.process.poll() is None:
            try:
                return socket.create_connection(("127.0.0.1", self.port)).close()
            except ConnectionRefusedError:
                time.sleep(0.02)
        raise AssertionError("PgBouncer did not start")

    def before(self, url):
        """The URL of the same database, through this."""
        return url.replace(f":{self._behind}/", f":{self.port}/")


class Witness(Service):
    """litewitness, with an ssh-agent of its own that holds its key. `key` is its verifier key."""

    ABRUPT_END = signal.SIGKILL
    NAME = "witness.example.org"
    VERSION = "v0.6.1"

    def __init__(self):
        need("a real witness needs Go (1.24 or later) and OpenSSH", "go", "ssh-agent", "ssh-add", "ssh-keygen")
        self._programs = self._built()
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"

    def _built(self):
        cache = Path(ENVIRONMENT.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        (folder := cache / "sbl-ledger" / f"torchwood-{self.VERSION}").mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            for name in ("litewitness", "witnessctl"):
                if not (folder / name).exists():
                    command = ["go", "install", f"filippo.io/torchwood/cmd/{name}@{self.VERSION}"]
                    subprocess.run(command, cwd=folder, env={**ENVIRONMENT, "GOBIN": str(folder)}, check=True)
        return folder

    def _run(self, *command):
        environment = {"PATH": os.environ["PATH"], "SSH_AUTH_SOCK": "agent.sock"}
        done = subprocess.run(command, cwd=self.folder, env=environment, check=True, capture_output=True, text=True)
        return done.stdout

    def start(self):
        self._agent = subprocess.Popen(["ssh-agent", "-D", "-a", self.folder / "agent.sock"], stdout=subprocess.PIPE)
        assert self._agent.stdout.readline(), "ssh-agent did not start"
        self._run("ssh-keygen", "-t", "ed25519", "-N", "", "-f", "key")
        self._run("ssh-add", "key")
        fingerprint = self._run("ssh-keygen", "-l", "-f", "key.pub").split()[1]
        options = f"-name {self.NAME} -key {fingerprint} -ssh-agent agent.sock -listen 127.0.0.1:{self.port}"
        with (log := self.folder / "log").open("w") as file:
            self.process = subprocess.Popen(
                [self._programs / "litewitness", *options.split()], cwd=self.folder, stderr=file
            )
        while self.process.poll() is None:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
            except ConnectionRefusedError:
                time.sleep(0.02)
            else:
                self.key = re.search(r'vkey="?([^"\s]+)', log.read_text())[1]
                return
        self._stop_agent()
        raise AssertionError(f"litewitness did not start: {log.read_text()}")

    def stop(self):
        super().stop()
        self._stop_agent()

    def _stop_agent(self):
        self._agent.terminate()
        self._agent.communicate()

    def add_log(self, key):
        self._run(self._programs / "witnessctl", "add-log", "-origin", key.split("+")[0])
        self.add_key(key)

    def add_key(self, key):
        self._run(self._programs / "witnessctl", "add-key", "-origin", key.split("+")[0], "-key", key)
