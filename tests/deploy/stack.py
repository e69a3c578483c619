"""The compose stack without Docker. Everything that differs from the real one is in this file."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from tests.deploy.compose import ROOT, Service, swapped
from tests.support.processes import START_SECONDS, free_port, need, wait_until
from tests.support.servers import Postgres

_MEMFOLD = Path(sys.executable).with_name("memfold")
_PORTS = {"server": 8420, "worker": 9420, "beat": 9420, "redis": 6379, "prometheus": 9090}


class Stack(ExitStack):
    def __init__(self, services, folder):
        super().__init__()
        self._services, self._folder = services, folder
        self._started = []
        self.ports = {name: free_port() for name in _PORTS}
        self.key = services["server"]["environment"]["MEMFOLD_API_KEY"]

    def up(self):
        self._postgres = self._start_postgres()
        self.env = self._environment("server")
        wait_until(self._start_redis().healthy, what="Redis")
        migrate = [_MEMFOLD, *self._services["migrations"]["command"]]
        subprocess.run(migrate, env=self._environment("migrations"), cwd=self._folder, check=True)
        for name in ("server", "worker", "beat"):
            self._start_memfold(name)
        self._start_prometheus()
        for service in self._started:
            wait_until(service.healthy, START_SECONDS, f"the health check of {service.name}")

    def logs(self):
        return "\n".join(f"--- {service.name}\n{service.log()[-2000:]}" for service in self._started)

    def url(self, name):
        return f"http://127.0.0.1:{self.ports[name]}"

    def _begin(self, name, command, env, check):
        service = Service(name, self.ports[name], command, env, check)
        self.push(service)
        self._started.append(service)
        service.begin()
        return service

    def _environment(self, name):
        swaps = {
            "postgres:5432": f"127.0.0.1:{self._postgres.port}",
            "redis:6379": f"127.0.0.1:{self.ports['redis']}",
            "http://server:8420": self.url("server"),
            "/tmp/memfold": self._folder / name,
        }
        own = {key: swapped(value, swaps) for key, value in self._services[name]["environment"].items()}
        del own["MEMFOLD_QDRANT_URL"]  # The server's embedded index takes the Qdrant server's place.
        return os.environ | own

    def _start_postgres(self):
        """What the image does at its first start."""
        env = self._services["postgres"]["environment"]
        postgres = Postgres(fsync=False)
        postgres._password = env["POSTGRES_PASSWORD"]
        postgres.url = postgres._url("postgres")
        self.enter_context(postgres)._execute(f"CREATE DATABASE {env['POSTGRES_USER']}")
        return postgres

    def _start_redis(self):
        service, port = self._services["redis"], self.ports["redis"]
        program, *arguments = service["command"]
        command = [need(program), *arguments, "--bind", "127.0.0.1", "--port", str(port)]
        check = swapped(service["healthcheck"]["test"][1], {"redis-cli": f"redis-cli -p {port}"})
        return self._begin("redis", command, os.environ | service["environment"], ["sh", "-c", check])

    def _start_memfold(self, name):
        service, port = self._services[name], str(self.ports[name])
        swaps = {"0.0.0.0": "127.0.0.1", str(_PORTS[name]): port}
        arguments = [swapped(argument, swaps) for argument in service["command"]]
        arguments += ["--port", port] if name == "server" else []
        check = [sys.executable, *(swapped(argument, swaps) for argument in service["healthcheck"]["test"][2:])]
        return self._begin(name, [_MEMFOLD, *arguments], self._environment(name), check)

    def _start_prometheus(self):
        service, address = self._services["prometheus"], f"127.0.0.1:{self.ports['prometheus']}"
        write_prometheus_config(self._folder, self.key, self._address)
        swaps = {"=/etc/prometheus": f"={self._folder}", "=/prometheus": f"={self._folder}/samples"}
        command = [need("prometheus"), *(swapped(argument, swaps) for argument in service["command"])]
        check = [need("promtool"), "query", "instant", f"http://{address}", "1"]
        return self._begin("prometheus", [*command, f"--web.listen-address={address}"], None, check)

    def _address(self, target):
        name, port = target.split(":")
        assert str(_PORTS[name]) == port
        return f"127.0.0.1:{self.ports[name]}"


def write_prometheus_config(folder, key, address):
    """The shipped one, scraping more often, with `address(target)` in place of Docker's DNS."""
    config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    config["global"] = dict.fromkeys(config["global"], "2s")
    config["rule_files"] = [str(ROOT / "deploy/prometheus" / name) for name in config["rule_files"]]
    (folder / "memfold_api_key").write_text(key)
    for job in config["scrape_configs"]:
        targets = [target for found in job.get("static_configs", []) for target in found["targets"]]
        targets += [f"{name}:{found['port']}" for found in job.pop("dns_sd_configs", []) for name in found["names"]]
        job["static_configs"] = [{"targets": [address(target) for target in targets]}]
    (folder / "prometheus.yml").write_text(swapped(yaml.safe_dump(config), {"/run/secrets": folder}))
