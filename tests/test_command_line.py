"""The commands and the HTTP routes, against one running server."""

import json
import re
import subprocess
import sys

import httpx
import pytest

from graph.errors import BadInput
from oceandb.client import ApiError, Client
from oceandb.errors import StartupError
from oceandb.server import pages
from oceandb.settings import load_settings
from tests.command import command_on

VIEWER = "{ viewer { agent user { name } workspaces { slug } } }"
FRONTEND = "https://app.example"


@pytest.fixture(scope="module")
async def oceandb(new_database, tmp_path_factory):
    with command_on(tmp_path_factory.mktemp("home"), database_url=await new_database()) as command:
        yield command


@pytest.fixture(scope="module")
def server(oceandb):
    with oceandb.serve(
        allowed_hosts="memory.example", cors_origins=f"{FRONTEND}/", limits_first=7
    ) as server:
        yield server


@pytest.fixture(scope="module")
def http(server):
    headers = {"Authorization": f"Bearer {server.token}"}
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as http:
        yield http


def test_help_loads_nothing_heavy():
    script = "import sys, oceandb.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"asyncpg", "strawberry", "graphql", "uvicorn", "pydantic", "httpx"} & set(loaded)


def test_query_takes_standard_input_and_variables(oceandb, server):
    document = "mutation ($text: String!) { addEntry(input: {content: $text}) { content } }"
    result = oceandb("query", "--variables", '{"text": "海 $HOME"}', stdin=document)
    assert json.loads(result.stdout) == {"data": {"addEntry": {"content": "海 $HOME"}}}


def test_query_fails_on_errors_and_still_prints_them(oceandb, server):
    result = oceandb("query", "{ pages(first: 8) { totalCount } }", status=1)
    assert json.loads(result.stdout)["errors"][0]["extensions"]["code"] == "LIMIT_EXCEEDED"


def test_the_administrator_adds_a_user_with_a_restricted_token(oceandb, server):
    oceandb("user", "add", "ada")
    restrictions = ["--agent", "codex", "--read-only", "--workspace", "personal", "--expires", "1h"]
    printed = oceandb("token", "create", "--user", "ada", *restrictions).stdout
    assert re.fullmatch(r"\S+\n", printed)
    with Client(server.url, printed) as client:
        assert client.execute(VIEWER)["viewer"] == {
            "agent": "codex",
            "user": {"name": "ada"},
            "workspaces": [{"slug": "personal"}],
        }
        with pytest.raises(ApiError) as refusal:
            client.execute('mutation { addEntry(input: {content: "No."}) { id } }')
    assert refusal.value.code == "FORBIDDEN"


def test_a_person_makes_tokens_remotely_and_their_agent_cannot(oceandb, server):
    agent = oceandb("token", "create", "--agent", "a", url=server.url, token=server.token).stdout
    assert "person's token" in oceandb("token", "create", token=agent, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "settings", "status", "message"),
    [
        (["query", "{ a }", "--variables", "[1]"], {}, 2, "--variables"),
        (["token", "create", "--expires", "soon"], {}, 2, "30d"),
        (["token", "create", "--user", "absent"], {}, 1, "oceandb user add"),
        (["serve", "--import", "absent"], {}, 2, "does not exist"),
        (["query", VIEWER], {"token": "odb_wrong"}, 1, "token"),
    ],
)
def test_a_mistake_is_named(oceandb, server, arguments, settings, status, message):
    assert message in oceandb(*arguments, status=status, **settings).stderr


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OCEANDB_LIMITS_WALK_NODES", "many"),
        ("OCEANDB_LIMITS_DEPTH", "0"),
        ("OCEANDB_CORS_ORIGINS", "app.example"),
        ("OCEANDB_URL", "localhost"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(BadInput, match=variable):
        load_settings()


@pytest.mark.parametrize(
    ("path", "app"), [("/", "explorer"), ("/node/p_1/why", "explorer"), ("/graphql", "graphiql")]
)
def test_a_browser_gets_its_page_from_this_server_alone(http, path, app):
    page = http.get(path, headers={"Accept": "text/html"})
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assets = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert f"/assets/{app}.js" in assets
    for asset in [*assets, "/assets/graphql.worker.js"]:
        assert asset.startswith("/assets/")
        assert http.get(asset).status_code == 200


def test_a_tree_whose_pages_were_never_built_is_told_how_to_build_them(monkeypatch, tmp_path):
    monkeypatch.setattr(pages, "ASSETS", tmp_path / "assets")
    with pytest.raises(StartupError, match="--reinstall-package oceandb"):
        pages.routes()


def test_health_needs_no_token(server):
    assert httpx.get(f"{server.url}/healthz", trust_env=False).json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "Memory.example", "Origin": "https://memory.example"}, 200),
        ({"Origin": FRONTEND}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_known_hosts_and_origins_are_answered(http, headers, status):
    assert http.post("/graphql", json={"query": VIEWER}, headers=headers).status_code == status


def test_a_listed_frontend_passes_the_browsers_preflight(http):
    asked = {
        "Origin": FRONTEND,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    preflight = http.options("/graphql", headers=asked)
    assert preflight.status_code == 200
    assert preflight.headers["Access-Control-Allow-Origin"] == FRONTEND
