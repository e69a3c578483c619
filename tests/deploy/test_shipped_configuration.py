"""Each file under deploy/, read by the program that it is for."""

import re
import subprocess
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from typer.main import get_command

from memfold_server.cli.main import build_app
from tests.deploy.compose import ROOT, read_compose, run_compose
from tests.support.processes import need


def output_of(program, *arguments):
    ended = subprocess.run([need(program), *arguments], capture_output=True, text=True, cwd=ROOT)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return read_compose(tmp_path_factory.mktemp("compose"))["services"]


def test_only_the_api_and_grafana_are_published_and_on_loopback(services):
    published = {(name, port.get("host_ip")) for name, service in services.items() for port in service.get("ports", [])}
    assert published == {("server", "127.0.0.1"), ("grafana", "127.0.0.1")}


def test_every_image_is_pinned_and_not_root_and_every_lasting_service_has_a_health_check(services):
    for name, service in services.items():
        assert "healthcheck" in service or service["restart"] == "no", name
        if "build" not in service:
            assert re.search(r":v?\d+\.\d+", service["image"]), name
            assert "unprivileged" in service["image"] or service["user"].split(":")[0] not in ("0", "root"), name


@pytest.mark.parametrize("secret", re.findall(r"^(\w+)=$", (ROOT / ".env.example").read_text(), re.MULTILINE))
def test_the_stack_does_not_start_with_a_blank_secret(tmp_path, secret):
    others = re.sub(rf"^(?!{secret}=)(\w+)=$", r"\1=set", (ROOT / ".env.example").read_text(), flags=re.MULTILINE)
    (tmp_path / ".env").write_text(others)
    ended = run_compose(tmp_path, "config", "--quiet")
    assert ended.returncode != 0
    assert secret in ended.stderr
    assert "write-env.sh" in ended.stderr


def test_promtool_accepts_the_configuration_and_the_rules():
    # The full check wants the key's file, which only the container has.
    assert "SUCCESS" in output_of("promtool", "check", "config", "--syntax-only", "deploy/prometheus/prometheus.yml")
    assert "SUCCESS" in output_of("promtool", "check", "rules", "deploy/prometheus/alerts.yml")


def test_alerts_fire_when_they_should():
    assert "SUCCESS" in output_of("promtool", "test", "rules", "tests/deploy/alert_cases.yml")


def test_each_alert_has_an_action_a_case_and_a_line_in_the_manual():
    cases, manual = ((ROOT / path).read_text() for path in ("tests/deploy/alert_cases.yml", "docs/monitoring.md"))
    for group in yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"]:
        for rule in group["rules"]:
            assert rule["annotations"]["action"]
            assert f'"{rule["alert"]}"' in cases
            assert f"`{rule['alert']}`" in manual


def test_kustomize_builds_deployments_whose_arguments_memfold_accepts():
    built = yaml.safe_load_all(output_of("kubectl", "kustomize", "deploy/kubernetes"))
    pods = {one["metadata"]["name"]: one["spec"]["template"]["spec"] for one in built if one["kind"] == "Deployment"}
    assert set(pods) == {"memfold-server", "memfold-worker", "memfold-beat"}
    for pod in pods.values():
        (container,) = pod["containers"]
        command, *arguments = container["args"]
        given = get_command(build_app()).commands[command].make_context(command, arguments).params
        assert container["ports"][0]["containerPort"] == (given.get("port") or given["metrics_port"])
        assert pod["securityContext"]["runAsNonRoot"]


def test_the_images_pins_satisfy_the_projects_dependencies():
    """If not, run the command at the top of deploy/requirements.txt."""
    pins = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "deploy/requirements.txt").read_text(), re.MULTILINE)
    for wanted in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert any(name == canonicalize_name(wanted.name) and pin in wanted.specifier for name, pin in pins), wanted
