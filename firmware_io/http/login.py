"""Answers to an HTTP server's demand for a login: Digest (RFC 7616 and 2069) and Basic."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

_HASHES = {"SHA-512-256": "sha512_256", "SHA-256": "sha256", "MD5": "md5"}  # strongest first
_WORD_OR_PARAMETER = re.compile(r'([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')

Challenge = dict[str, str]  # its parameters, and its scheme under the empty key


@dataclass(frozen=True)
class Login:
    username: str | None = None
    password: str = field(default="", repr=False)
    allow_basic: bool = False
    certificate_file: Path | None = None


def basic_login_refusal(name: str) -> PermissionError:
    return PermissionError(
        f"{name} wants the password in the clear: turn on digest login there, "
        "or set allow_basic_login = true in [camera.login]"
    )


def parse_challenges(header: str) -> list[Challenge]:
    challenges: list[Challenge] = []
    for match in _WORD_OR_PARAMETER.finditer(header):
        word, quoted, bare = match.groups()
        if quoted is None and bare is None:
            challenges.append({"": word.lower()})
        elif challenges:
            challenges[-1][word.lower()] = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
    return challenges


def strongest(challenges: list[Challenge]) -> Challenge | None:
    digests = [challenge for challenge in challenges if challenge[""] == "digest" and "nonce" in challenge]
    for algorithm in _HASHES:
        for challenge in digests:
            if _algorithm(challenge) == algorithm and "auth" in re.split(
                r"[\s,]+", challenge.get("qop", "auth")
            ):
                return challenge
    return next((challenge for challenge in challenges if challenge[""] == "basic"), None)


def authorization(
    challenge: Challenge, login: Login, method: str, target: str, count: int, cnonce: str
) -> str:
    """`count` is how many requests have used this challenge, this one included."""
    if challenge[""] == "basic":
        return "Basic " + base64.b64encode(f"{login.username}:{login.password}".encode()).decode()

    def digest(*parts: str) -> str:  # headers arrive as Latin-1
        return hashlib.new(_HASHES[_algorithm(challenge)], ":".join(parts).encode("latin-1")).hexdigest()

    username, realm, nonce = login.username or "", challenge.get("realm", ""), challenge["nonce"]
    secret = digest(username, realm, login.password.encode().decode("latin-1"))
    if challenge.get("algorithm", "").upper().endswith("-SESS"):
        secret = digest(secret, nonce, cnonce)
    quoted = {"username": username, "realm": realm, "nonce": nonce, "uri": target}
    quoted |= {key: challenge[key] for key in ("opaque",) if key in challenge}
    bare = {key: challenge[key] for key in ("algorithm",) if key in challenge}
    if "qop" in challenge:
        bare |= {"qop": "auth", "nc": f"{count:08x}"}
        quoted["cnonce"] = cnonce
        quoted["response"] = digest(secret, nonce, bare["nc"], cnonce, "auth", digest(method, target))
    else:
        quoted["response"] = digest(secret, nonce, digest(method, target))
    bare = {key: '"' + re.sub(r'(["\\])', r"\\\1", value) + '"' for key, value in quoted.items()} | bare
    return "Digest " + ", ".join(f"{key}={value}" for key, value in bare.items())


def _algorithm(challenge: Challenge) -> str:
    return challenge.get("algorithm", "MD5").upper().removesuffix("-SESS")
