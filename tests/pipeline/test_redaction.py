from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.redaction import Redactor, reveal

SECRETS = {"A_KEY": "abcdefgh-1", "B_KEY": "abcdefgh-1-longer", "C_KEY": "zz-other-secret"}


@given(st.integers(-40, 40), st.lists(st.sampled_from([*SECRETS.values(), "\n", "abcd", "é"]), max_size=6))
def test_a_secret_is_replaced_wherever_a_chunk_ends(tmp_path_factory, shift, pieces):
    source, copy = (tmp_path_factory.getbasetemp() / name for name in ("source", "copy"))
    source.write_bytes(content := b"." * (2**16 + shift) + "".join(pieces).encode() + b"." * 20)
    Redactor(SECRETS).copy(source, copy)
    assert copy.read_bytes() == Redactor(SECRETS).data(content)
    assert not any(secret.encode() in copy.read_bytes() for secret in SECRETS.values())
    assert reveal(copy.read_bytes(), SECRETS) == content


def test_only_credential_like_values_are_secrets():
    environment = {
        "GITHUB_TOKEN": "ghp_0123456789",
        "AWS_SECRET_ACCESS_KEY": "/slash+first0123456789",
        "MINE": "aliased-0123456789",
        "SHORT_TOKEN": "abc",
        "PORT_KEY": "1234567890",
        "KEY_FILE": "/etc/hostname",
        "MOCK_KEY": "written-in-the-config",
        "KEYBOARD": "us-international",
    }
    redactor = Redactor.for_environment(environment, literals=["written-in-the-config"], also=["MINE"])
    assert set(redactor.secrets) == {"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "MINE"}
