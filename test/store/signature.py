"""AWS's Signature Version 4, as its reference describes it."""

import hashlib
import hmac
from collections.abc import Mapping
from urllib.parse import quote, unquote

KEY_ID = "AKIDOFTHETESTS"
SECRET = "tests/secret+of=the/tests"
EMPTY_HASH = hashlib.sha256(b"").hexdigest()


def canonical_target(target: str) -> tuple[str, str]:
    """The path and the query of a request, in the one form that is signed."""
    path, _, query = target.partition("?")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    encoded = sorted((quote(unquote(n), safe=""), quote(unquote(v), safe="")) for n, _, v in pairs)
    return quote(unquote(path)), "&".join(f"{name}={value}" for name, value in encoded)


def authorization(
    method: str,
    target: str,
    signed: Mapping[str, str],
    region: str,
    keys: tuple[str, str] = (KEY_ID, SECRET),
    service: str = "s3",
    body: bytes = b"",
) -> str:
    """The Authorization header for the headers `signed`, whose names are in lower case."""
    names = ";".join(sorted(signed))
    lines = "".join(f"{name}:{signed[name]}\n" for name in sorted(signed))
    payload = signed.get("x-amz-content-sha256", hashlib.sha256(body).hexdigest())
    request = [method, *canonical_target(target), lines, names, payload]
    scope = [signed["x-amz-date"][:8], region, service, "aws4_request"]
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    text = "\n".join(["AWS4-HMAC-SHA256", signed["x-amz-date"], "/".join(scope), digest])
    key = f"AWS4{keys[1]}".encode()
    for part in [*scope, text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return (
        f"AWS4-HMAC-SHA256 Credential={keys[0]}/{'/'.join(scope)}, "
        f"SignedHeaders={names}, Signature={key.hex()}"
    )
