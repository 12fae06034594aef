"""The project as it is installed: outside the checkout, and with no extras."""

import os
import re
import sys
import tomllib
import zipfile
from pathlib import Path
from urllib.parse import urljoin

import httpx
import pytest

from tests.end_to_end.programs import ROOT, new_environment, run, server
from tests.toolkit.demo.running import WITHOUT_EXTRAS, free_ports
from webmcp_sdk.golden_impls import SITES
from webmcp_sdk.testing import ToolClient

DEMO_FOLDERS = ("demo_sites", "golden_impls", "seeds")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
installs = pytest.mark.timeout(1200)


def uv_install(python):
    return [sys.executable, "-m", "uv", "pip", "install", "--python", python]


def build(kind, folder, source=ROOT):
    run(sys.executable, "-m", "hatchling", "build", "--target", kind, "--directory", folder, cwd=source)
    (built,) = folder.iterdir()
    return built


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {entry.filename: entry.CRC for entry in archive.infolist()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build("wheel", tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def check_demo(open_tab, tmp_path):
    def check(command, environment=None):
        port = free_ports()
        hub = f"http://127.0.0.1:{port}"
        with (
            server([*command, "--port", port], hub, tmp_path, environment),
            httpx.Client(timeout=120) as http,
        ):
            for url in [hub, *(f"http://127.0.0.1:{port + 1 + n}" for n in range(len(SITES)))]:
                page = http.get(url, follow_redirects=True).raise_for_status()
                assets = re.findall(r'<(?:link|script)[^>]* (?:href|src)="(/[^"]+)"', page.text)
                assert assets, url
                assert url == hub or any("/_webmcp/tools.js" in asset for asset in assets), url
                for asset in assets:
                    http.get(urljoin(url, asset)).raise_for_status()

            store = open_tab(f"http://127.0.0.1:{port + 1}")
            assert store.call("get_product", product="Medusa T-Shirt")["price"] == "10.00 EUR"
            assert store.errors == []

            usage = http.post(f"{hub}/sample-traffic", follow_redirects=True).raise_for_status()
            assert usage.url.path == "/usage" and "Buy a gift card." in usage.text

    return check


def check_missing_extras(webmcp, **options):
    for arguments, extra in [
        (["conformance"], "conformance"),
        (["check", "http://127.0.0.1:1"], "conformance"),
        (["run", "--model", "openai:any"], "agents"),
    ]:
        (line,) = run(*webmcp, *arguments, status=2, **options).splitlines()
        assert (
            "pip install " + " ".join(f'"{name}"' for name in PROJECT["optional-dependencies"][extra]) in line
        )


def test_the_wheel_holds_every_file_of_the_package_and_nothing_else(wheel):
    expected = {
        ("" if folder == "webmcp_sdk" else "webmcp_sdk/") + Path(parent, name).relative_to(ROOT).as_posix()
        for folder in ("webmcp_sdk", *DEMO_FOLDERS)
        for parent, _, names in os.walk(ROOT / folder)  # which follows no symlink
        for name in names
        if "__pycache__" not in parent
    }
    assert {name for name in contents(wheel) if ".dist-info/" not in name} == expected


def test_the_sdist_builds_the_same_wheel(wheel, tmp_path):
    run("tar", "-xzf", build("sdist", tmp_path / "sdist"), cwd=tmp_path)
    (source,) = tmp_path.glob("webmcp_sdk-*")
    assert contents(build("wheel", tmp_path / "wheel", source)) == contents(wheel)


@pytest.mark.slow
def test_the_wheel_serves_the_demo(wheel, check_demo, tmp_path):
    """It borrows this environment's dependencies, with the extras hidden, so that nothing is downloaded."""
    target = tmp_path / "installed"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        target,
        wheel,
    )
    environment = {"PYTHONPATH": str(target)}
    options = {"cwd": tmp_path, "env": os.environ | environment}
    location = run(sys.executable, "-c", "import webmcp_sdk.seeds as seeds; print(seeds.__file__)", **options)
    assert Path(location.strip()).is_relative_to(target)

    webmcp = [sys.executable, "-c", WITHOUT_EXTRAS]
    check_demo([*webmcp, "demo"], environment)
    check_missing_extras(webmcp, **options)


@installs
@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_environment_serves_the_demo(source, wheel, check_demo, tmp_path):
    programs = new_environment(tmp_path / "venv", wheel if source == "wheel" else "pip")
    if source == "git":  # with uv, the manual's other installer
        run(*uv_install(programs / "python"), f"git+{ROOT.as_uri()}")
    assert not re.search("playwright|pydantic.ai|redis", run(programs / "pip", "freeze"))
    check_demo([programs / "webmcp", "demo"])
    check_missing_extras([programs / "webmcp"], cwd=tmp_path)


@installs
@pytest.mark.slow
def test_the_demo_script_works_in_a_fresh_clone(check_demo, tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    check_demo([tmp_path / "clone/scripts/demo"])
    assert run("git", "status", "--short", cwd=tmp_path / "clone") == ""


SLIM_SITE = """
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from webmcp_sdk import webmcp_tool
from webmcp_sdk.starlette import WebMCP

@webmcp_tool(rate_limit="5/minute", result="{id: number}")
async def order(request):
    return JSONResponse({"number": 7})

app = Starlette(routes=[Route("/orders", order, methods=["POST"])])
WebMCP(app)
"""


def test_slim_is_the_same_code_with_fewer_requirements(wheel, tmp_path):
    run("tar", "-xzf", build("sdist", tmp_path / "sdist", ROOT / "slim"), cwd=tmp_path)
    (source,) = tmp_path.glob("webmcp_sdk_slim-*")
    code = [
        {name: check for name, check in contents(built).items() if ".dist-info/" not in name}
        for built in (wheel, build("wheel", tmp_path / "wheel", source))
    ]
    assert code[0] == code[1]
    slim = tomllib.loads((ROOT / "slim/pyproject.toml").read_text())["project"]
    assert slim["version"] == PROJECT["version"]
    assert {name.replace("-proto-http", "") for name in slim["dependencies"]} < set(PROJECT["dependencies"])


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_slim_is_small_serves_tools_and_names_what_it_lacks(source, tmp_path):
    slim = f"git+{ROOT.as_uri()}#subdirectory=slim"
    if source == "wheel":
        slim = build("wheel", tmp_path / "wheel", ROOT / "slim")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    options = {"cwd": tmp_path, "env": environment}
    python = tmp_path / "venv/bin/python"
    install = uv_install(python)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    run(*install, slim, **options)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    names = {path.name.partition("-")[0].lower() for path in packages.glob("*.dist-info")}
    assert len(names) <= 33 and names.isdisjoint({"fastapi", "starlette", "uvicorn", "grpcio", "typer"})
    assert sum(path.stat().st_size for path in packages.rglob("*") if path.is_file()) <= 45e6

    assert "pip install httpx jsonschema" in run(
        python, "-c", "import webmcp_sdk.testing", status=1, **options
    )
    advice = run(python.with_name("webmcp"), status=2, **options)

    run(*install, "starlette", "uvicorn", **options)
    (tmp_path / "main.py").write_text(SLIM_SITE)
    port = free_ports()
    url = f"http://127.0.0.1:{port}"
    command = [python, "-m", "uvicorn", "main:app", "--port", port]
    with (
        server(command, f"{url}/_webmcp/tools.json", tmp_path, {"PYTHONPATH": ""}),
        ToolClient(url) as client,
    ):
        assert client.call("order") == {"id": 7}

    run(*install, *advice.partition("pip install")[2].split(), **options)
    assert "conformance" in run(python.with_name("webmcp"), "--help", **options)
