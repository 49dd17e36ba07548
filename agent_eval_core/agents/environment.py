"""Which of the caller's variables an agent inherits. A name that ends in `*` is a prefix."""

from collections.abc import Iterable, Mapping

COMMON = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_*", "TERM", "TZ", "TMPDIR"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "AGENT_EVAL_RUNS_DIR", "DO_NOT_TRACK"),
)
AWS = ("AWS_*",)
"""Only for an agent that reaches its model through Bedrock: these keys open much more than a model."""


def selected(variables: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    wanted = set(names)
    prefixes = tuple(name.removesuffix("*") for name in wanted if name.endswith("*"))
    return {name: value for name, value in variables.items() if name in wanted or name.startswith(prefixes)}
