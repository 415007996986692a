pytest_plugins = [
    "tests.postgres",
    "tests.command",
    "tests.people",
    "tests.background",
    "tests.served",
    "tests.agents",
]
