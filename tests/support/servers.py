"""Real Postgres and Redis servers on free loopback ports, with their data in temporary folders."""

import os
import pwd
import secrets
import signal
from pathlib import Path

import psycopg
import redis

from tests.support.processes import Process, need


class Postgres(Process):
    """`fsync=False` is quicker and loses data only if the machine, rather than the server, crashes."""

    # On SIGTERM Postgres would wait for every client to leave.
    stop_signal = signal.SIGINT

    def __init__(self, fsync=True):
        # Both programs come from one folder, so that they are of one version.
        self._programs = Path(need("initdb")).resolve().parent
        super().__init__()
        self._fsync = fsync
        self._password = secrets.token_hex(16)
        self.url = self._url("postgres")
        self._account = {}
        if os.geteuid() == 0:  # Postgres refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def new_database(self):
        """The URL of a new, empty database."""
        name = f"test_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")

    def kill(self):
        """Crash it: no checkpoint is written, and the next start recovers from the write-ahead log."""
        # Each backend has its own process group, so after SIGKILL they would linger and block the next start.
        if self.running:
            self.resume()
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()

    def _url(self, database):
        return f"postgresql://memfold:{self._password}@127.0.0.1:{self.port}/{database}"

    def _execute(self, statement):
        with psycopg.connect(self.url, autocommit=True, connect_timeout=5) as connection:
            connection.execute(statement)

    def _initialise(self):
        password = self.folder / "password"
        password.write_text(self._password)
        password.chmod(0o644)
        flags = ["--username=memfold", f"--pwfile={password}", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        if self._spawn([self._programs / "initdb", "-D", "data", "--no-sync", *flags], **self._account).wait():
            raise RuntimeError(f"initdb failed:\n{self.log()}")

    def _launch(self):
        if not (self.folder / "data").exists():
            self._initialise()
        flags = [f"--port={self.port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories="]
        command = [self._programs / "postgres", "-D", "data", f"--fsync={self._fsync}", *flags]
        return self._spawn(command, **self._account)

    def _answers(self):
        try:
            self._execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


class Redis(Process):
    """Set up as in production: an acknowledged write survives `kill()`, and a full server refuses writes."""

    def __init__(self, *flags):
        self._program, self._flags = need("redis-server"), flags
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def _launch(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", "", "--maxmemory-policy", "noeviction"]
        return self._spawn([self._program, *address, *durable, *self._flags])

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except (redis.ConnectionError, redis.TimeoutError):
            return False
