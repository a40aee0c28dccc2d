"""Device addresses as they may be shown."""

import re


def redact(text: str) -> str:
    """Hide the user, the password and the query of a URL, any of which may be a secret."""
    if re.search(r"://.*\?.*@", text):  # either may hold the other's mark
        return re.sub(r"://.*", "://***", text)
    return re.sub(r"(://[^?]*\?).*", r"\1***", re.sub(r"://.*@", "://***@", text))
