"""The server's address and key, which come from the environment and go nowhere else."""

import base64
import json
import os
import re
from urllib.parse import SplitResult, quote, unquote, urlsplit

from duwang_env import InputError

ADDRESS, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
_EXAMPLE = "such as http://127.0.0.1:8000/v1"
_HIDDEN = "[hidden]"
_PIECE = 12  # characters of a secret that are hidden even without the rest


def key() -> str:
    return os.environ.get(KEY, "").strip()


def _given_address() -> SplitResult | None:
    try:
        parts = urlsplit(os.environ.get(ADDRESS, "").strip())
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if is_whole else None


def address() -> str:
    """Without any user name and password. No error quotes it, since it may hold them."""
    if not os.environ.get(ADDRESS, "").strip():
        raise InputError(f"llm: needs a server; set {ADDRESS} to its address, {_EXAMPLE}")
    if not (parts := _given_address()):
        raise InputError(f"{ADDRESS} must be an http or https address, {_EXAMPLE}")
    if parts.query or parts.fragment or "@" in parts.path:
        raise InputError(f"{ADDRESS} must end with its path, {_EXAMPLE}; a key goes in {KEY}")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def _login() -> tuple[str, str] | None:
    parts = _given_address()
    if not (parts and (parts.username or parts.password)):
        return None
    return unquote(parts.username or ""), unquote(parts.password or "")


def basic_token() -> str | None:
    """For the user name and password in the address, if it has them."""
    login = _login()
    return base64.b64encode(":".join(login).encode(errors="replace")).decode() if login else None


def scrubbed(text: str) -> str:
    """`text` without the key or the address's password, whole or in part, as it is or escaped."""
    user, password = _login() or ("", "")
    forms = {
        form
        for secret in (key(), password or user, basic_token())
        if secret
        for form in (secret, quote(secret, safe="", errors="replace"), json.dumps(secret)[1:-1])
    }
    spans: list[tuple[int, int]] = []
    for form in forms:
        if len(form) < _PIECE:  # a stand-in such as "x" must not be cut out of every word
            edge = r"(?<![^\W_]){}(?![^\W_])" if len(form) < _PIECE / 2 else "{}"
            spans += [found.span() for found in re.finditer(edge.format(re.escape(form)), text)]
        for at in range(len(form) - _PIECE + 1):
            piece = form[at : at + _PIECE]
            if piece in text:
                starts = re.finditer(f"(?={re.escape(piece)})", text)
                spans += [(found.start(), found.start() + _PIECE) for found in starts]
    kept, end = [], -1
    for start, stop in sorted(spans):
        if start > end:
            kept.append(text[max(end, 0) : start])
        end = max(end, stop)
    return _HIDDEN.join([*kept, text[max(end, 0) :]])
