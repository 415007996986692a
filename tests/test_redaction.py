import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.redaction import redact

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2" + "Xv9Lm" + "4TbW8" + "nRc3Y" + "h6PdJ" + "5sGfA" + "1eUoK" + "0iBwN"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} for now", f"sk-ant-api03-{RANDOM}"),
        ("use {}.", f"sk-{RANDOM}"),
        ('"first line\\n{}\\n"', f"ghp_{RANDOM}"),
        ("https://{}@example.org/repo.git", f"github_pat_{RANDOM}"),
        ("id {} in the log", "AKIA" + "J4KQ7ZP2M5XW3TRB"),
        ("slack says {}", f"xoxb-1234-{RANDOM}"),
        ("#token={}", f"odb_{RANDOM}"),
        ("jwt {} expired", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("a\n{}\nb", f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----"),
        ("{}\n(cut)", f"-----BEGIN OPENSSH PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"),
        ("postgres://app:{}@db.example.org/app", "p@ss:word"),
        ("redis://:{}@cache:6379", "swordfish"),
        ('curl -H "Authorization: Bearer {}" x', RANDOM),
        ("Authorization: Basic {}", "YWRhOnN3b3JkZmlzaA=="),
        ("Cookie: {}\nHost: x", f"session={RANDOM}"),
        ("curl -s -u ada:{} https://example.org", "swordfish"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("export DB_PASSWORD={}\nPORT=1", "swordfish"),
        ("PGPASSWORD={} psql", "a(b)c.d9"),
        ("AWS_SECRET_ACCESS_KEY={}", f"wJ/{RANDOM}"),
        ("aws_secret_access_key = {}", f"/J+{RANDOM}"),
        ("POSTGRES_PASSWORD: {}\n", "swordfish"),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ("password={}", "swordfish"),
        ('{{"password": "{}", "user": "ada"}}', "correct horse battery"),
        ('{{\\"client_secret\\": \\"{}\\"}}', RANDOM),
        ("session_token={} next", RANDOM * 20),
        ("İİ CREATE USER 'ada' IDENTIFIED BY '{}';", "swordfish"),
        ("const apiKey = '{}';", RANDOM),
        ("x-api-key: {}", "0f8e2c1a-77b4-4c1e-9d55-0a1b2c3d4e5f"),
        ("GET /a?token=t&password={}&b=1", "swordfish"),
        ("Server=a;Pwd={};User=b", "swordfish"),
        ("login --password {} --verbose", "swordfish"),
        ("ALTER ROLE app PASSWORD '{}';", "swordfish"),
        ("my password is {}, keep it safe", "hunter2"),
        ("The password for the staging database is {}.", "Tr0ub4dor&3"),
        ("my wifi password is {}.", "swordfish"),
        ("The password for the vault is {}", "Correcthorse"),
        ("I changed the password to {}, try again", "sunshine"),
        ("Log in with user admin and password {} first", "hunter2"),
        ("the passcode is {}", "482913"),
        ("The API key is `{}`", RANDOM),
        ("pw: {}", "swordfish"),
        ("pw: {}", "k9"),
        ("log in as ada, PW: {} and look", "Swordfish"),
        ("my pw is {}.", "swordfish"),
        ("ADMIN_PW={} make", "swordfish"),
        ("const dbPw = '{}';", "swordfish"),
        ("login --pw {} --verbose", "swordfish"),
        ("pwd: {}\nhost: db", "swordfish"),
        ("uid=ada pwd={} db=shop", "hunter2"),
        ('{{"pwd": "{}"}}', "swordfish"),
        ("smtp:\n  pass: {}\n", "swordfish"),
        ("user: ada pass: {} port: 22", "hunter2"),
        ("auth: {{ user: 'ada', pass: '{}' }}", "swordfish"),
        ("wifi pass: {}", "hunter2"),
        ("GET /in?user=ada&pass={}&b=1", "swordfish"),
        ("export PASS={}", "swordfish"),
        ("passwd: {}", "swordfish"),
        ("pswd={}", "swordfish"),
        ('psk="{}"', "correct horse"),
        ("PIN: {}", "4821"),
        ("my pin is {}.", "482913"),
        ('{{"simPin": "{}"}}', "0042"),
        ("pin_code={}&otp=", "4821"),
        ("OTP: {}", "482913"),
    ],
)
def test_secrets_are_redacted_and_their_surroundings_kept(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "The password is stored as a hash, and the token is base64-encoded.",
        "The password is required. Bearer tokens go in the Authorization header.",
        "The password is wrong. Its password was changed, so a new password is mandatory.",
        "Enter a name and password below, then send the password to Ada.",
        "def login(user: str, password: str, token: Token | None = None):",
        "connect(user=user, password=password, api_key=settings.api_key)",
        'password = os.environ["DB_PASSWORD"]\nSECRET_KEY = env("SECRET_KEY")',
        "token = tokens[i + 1]; secret = hashlib.sha256(key2).digest()",
        "const password = req.body.password1; self.password = new_password2",
        'API_KEY=$API_KEY TOKEN="${CI_TOKEN}" PASSWORD=<yours> API_KEY=your-key-here',
        "postgres://app:${PASSWORD}@db/app http://localhost:8080/a@b ssh://git@host:22/x",
        'headers = {"Authorization": f"Bearer {token}"}',
        'max_tokens=4096, "input_tokens": 12345678, token = "identifier"',
        "PWD=/home/ada OLDPWD=/tmp PRIVATE_KEY=~/.ssh/id_ed25519",
        "commit 3b04012291a0ef0cc9c28bef9d8991798ef81189 task-force-on-the-risk-assessment",
        "A PEM file opens with -----BEGIN PRIVATE KEY----- and goes on in base64.",
        '<input type="password" name="password"> password: "Enter your password"',
        "--- PASS: TestLogin2 (0.00s)\nmysql -u root -p shop",
        "credentials: S3Credentials | None, for the bucket identified by 'name'",
        "$ pwd\n/home/ada2\nRun pwd to see. pwd is builtin. cd $(pwd) && pwd -P",
        'pwd: /Users/ada2\npwd=`pwd`\nPWD=/srv2 {"pwd": "C:\\\\Users"} pwd: src/app2',
        'pwd = os.getcwd(); echo "pwd: $PWD"\npw = pwd.getpwuid(uid)',
        "def check(pw: str, pin: int):\n    pass\nlogin(pw=pw)\npw=new_pw\npw: String",
        "The second pass: mem2reg. All tests pass: 12345. The pass is closed.\nFirst pass: lint",
        'PASS: test_login2\npass: 12345, fail: 0\n{"pass": true} bypass=cache2 compass: north',
        "pin: 13, led_pin = 17, pin: numpy==1.26, pin: 2024.1, spin: 1200. Pin to 2024.",
        "pw: see the team's vault",
        "interface Login {\n  password: string\n}",
    ],
)
def test_code_and_prose_that_only_name_secrets_are_left_alone(text):
    assert redact(text) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["password", "=", ": ", '"', "\n", "://", "@", "token", "é", " "])))
def test_an_issued_key_is_found_whatever_surrounds_it(pieces):
    noise = "".join(pieces)
    assert RANDOM not in redact(f"{noise} ghp_{RANDOM} {noise}")
