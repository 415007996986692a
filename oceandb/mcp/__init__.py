"""The Model Context Protocol: the tools, their HTTP endpoint, and the bridge from stdio."""

# Names the caller's repository, percent-encoded, whose project is then the tools' default.
REPOSITORY_HEADER = "OceanDB-Repository"
