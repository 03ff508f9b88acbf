"""Settings are forwarded to APIs and templates, so any of them may hold credentials."""

import re
from collections.abc import Mapping
from typing import Any

from ctg_tasks.core.json_values import short_hash

_URL_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?.*=.*")
_SECRET_NAME = re.compile(
    r"key|token(?!s|_id|iz)|secret|passw|auth|header|credential|cookie|session|signature", re.I
)
_DIGEST = re.compile(r"#[0-9a-f]{12}")
_SAFE_TEXT = {
    "until",
    "stop",
    "think_end_token",
    "reasoning_effort",
    "effort",
    "verbosity",
    "cache_implementation",
}


def without_secrets(name: str) -> str:
    return _URL_SECRETS.sub("", name) if "://" in name else name


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """What is safe to copy. Any other text becomes a digest, which still tells runs apart."""
    return _kept(settings, keep_text=False)


def printable_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """For the user's own terminal: all but what is named like a secret."""
    return _kept(settings, keep_text=True)


def _kept(settings: Mapping[str, Any], keep_text: bool) -> dict[str, Any]:
    kept = {
        name: value if name in _SAFE_TEXT else _value(value, keep_text)
        for name, value in settings.items()
        if name in _SAFE_TEXT or not _SECRET_NAME.search(str(name))
    }
    return {name: value for name, value in kept.items() if value != {}}


def _value(value: Any, keep_text: bool) -> Any:
    if isinstance(value, Mapping):
        return _kept(value, keep_text)
    if isinstance(value, list | tuple):
        return [_value(each, keep_text) for each in value]
    if value is None or isinstance(value, int | float):
        return value
    text = without_secrets(str(value))
    return text if keep_text or _DIGEST.fullmatch(text) else f"#{short_hash([text])}"
