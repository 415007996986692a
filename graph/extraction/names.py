"""Find the names in a text, and give the spellings of one name one key."""

import re
import unicodedata
from collections.abc import Iterator

from graph.extraction.vocabulary import COMMON_WORDS, MONTH, WEEKDAY, pattern, straighten, words

# Well-known names by the job they compete for: a name, then its aliases after slashes.
_KNOWN = {
    "database": "PostgreSQL/postgres/pgsql MySQL MariaDB SQLite/sqlite3 MongoDB/mongo DynamoDB "
    "DuckDB ClickHouse Cassandra CockroachDB BigQuery Snowflake Firestore Supabase",
    "cache": "Redis Valkey Memcached",
    "queue": "Kafka RabbitMQ SQS NATS Celery Sidekiq",
    "search": "Elasticsearch OpenSearch Meilisearch Solr",
    "language": "Python JavaScript/js TypeScript/ts Go/golang Rust Java Kotlin Swift Ruby PHP C++ "
    "C# Scala Elixir Haskell Zig",
    "js-runtime": "Node.js/node/nodejs Deno Bun",
    "js-packages": "npm pnpm Yarn",
    "python-packages": "pip uv Poetry conda Pipenv PDM",
    "bundler": "Vite webpack esbuild Rollup Parcel Turbopack",
    "build": "Bazel Gradle Maven CMake",
    "frontend": "React/reactjs Vue/vuejs Svelte Angular htmx jQuery",
    "web-framework": "Django Flask FastAPI Rails Laravel Express Fastify Next.js/nextjs Nuxt Astro",
    "state": "Redux Zustand MobX",
    "styling": "Tailwind/tailwindcss Bootstrap Sass/scss",
    "orm": "SQLAlchemy Prisma Drizzle TypeORM",
    "js-tests": "Jest Vitest Mocha",
    "python-tests": "pytest unittest",
    "browser-tests": "Playwright Cypress Selenium Puppeteer",
    "js-lint": "ESLint Biome",
    "python-lint": "Ruff Flake8 Pylint Black",
    "python-types": "mypy Pyright",
    "ci": "Jenkins CircleCI Buildkite",
    "forge": "GitHub GitLab Bitbucket",
    "hosting": "AWS GCP Azure Heroku Vercel Netlify Cloudflare DigitalOcean Hetzner",
    "containers": "Docker Podman",
    "infrastructure": "Terraform Pulumi CloudFormation Ansible",
    "proxy": "nginx Caddy Traefik HAProxy",
    "api": "GraphQL gRPC REST",
    "format": "JSON YAML/yml TOML XML CSV Parquet",
    "system": "Linux macOS/osx Windows Ubuntu Debian",
    "editor": "Vim Neovim/nvim Emacs VSCode IntelliJ",
    "shell": "Bash zsh PowerShell",
    "tracker": "Jira Trello Asana Linear",
    "chat": "Slack Discord",
    "payments": "Stripe PayPal Adyen",
    "": "Kubernetes/k8s Git Android iOS Chrome Firefox Safari Sentry Datadog Grafana Prometheus "
    "Figma Notion Excel Markdown pandas Polars NumPy PyTorch Pydantic Prettier OAuth JWT",
}
# These are names only when written with a capital.
_ALSO_WORDS = words("""
    go node express parcel rest black windows linear slack notion excel swift prettier react
    bootstrap drizzle stripe snowflake bun celery safari
""")

_WORD = re.compile(r"(?<![\w./\\-])\w+(?:[.'-]\w+)*(?:\+\+|#)?")
_CAMEL_CASE = re.compile(r"[A-Z][a-z]+(?:[A-Z][a-z0-9]*)+")
_CALENDAR = pattern(f"(?:{WEEKDAY}s?|{MONTH})$")
_LONGEST_NAME = 60


def _fold(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold().strip().removeprefix("the ")
    return re.sub(r"[^\w+#]|_", "", straighten(folded).removesuffix("'s"))


_SPELLINGS = {
    _fold(spelling): (entry.split("/")[0], category)
    for category, entries in _KNOWN.items()
    for entry in entries.split()
    for spelling in entry.split("/")
}


def entity_name(name: str) -> str:
    """The usual spelling of a well-known name; any other name as it is."""
    return _SPELLINGS.get(_fold(name), (name.strip(), ""))[0]


def entity_key(name: str) -> str:
    """Equal for "Postgres" and "PostgreSQL", or "Acme Corp" and "acme-corp"; not for C and C++."""
    return _fold(entity_name(name))


def category(name: str) -> str:
    """The job that a well-known name competes for, or the empty string."""
    return _SPELLINGS.get(_fold(name), ("", ""))[1]


def names(text: str) -> Iterator[str]:
    """Each mention of a name, as written: well-known names, CamelCase and capitalised phrases."""
    text = straighten(text)
    phrase: list[str] = []
    end = 0
    for match in _WORD.finditer(text):
        word, gap = match[0].removesuffix("'s"), text[end : match.start()]
        opens_sentence = end == 0 or gap.removeprefix("'s").strip(" ,(`") != ""
        end = match.start() + len(word)
        lower = word.lower()
        known = _fold(word) in _SPELLINGS and not (
            lower in _ALSO_WORDS and (word == lower or (opens_sentence and lower == "go"))
        )
        proper = (
            1 < len(word) <= _LONGEST_NAME
            and word[0].isupper()
            and "." not in word
            and lower not in COMMON_WORDS
            and not _CALENDAR.match(word)
            and (not opens_sentence or _CAMEL_CASE.fullmatch(word) is not None)
        )
        continues = gap == " " and (known or proper) and word != lower and len(phrase) < 3
        if phrase and not continues:
            yield " ".join(phrase)
            phrase = []
        if known and not phrase:
            yield word
        elif known or proper:
            phrase.append(word)
    if phrase:
        yield " ".join(phrase)


def entities(text: str) -> tuple[str, ...]:
    """The distinct names in a text, in order, in their usual spelling."""
    return tuple({entity_key(name): entity_name(name) for name in names(text)}.values())
