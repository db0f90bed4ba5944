"""The cache's folder, and which commands have been run with it. It imports no numerical library."""

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Give the folder in which finished jobs are kept."""
    return Path(os.environ.get("MARGINLAB_CACHE") or platformdirs.user_cache_path("marginlab")).expanduser()


def is_new(*request: object) -> bool:
    """Tell whether a command is run for the first time, and so will need workers, and note that it has been.

    A wrong guess costs only a moment.
    """
    name = hashlib.sha256(ascii(request).encode()).hexdigest()[:40]
    with contextlib.suppress(OSError):
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        (cache_folder() / f"{name}.seen").touch(0o600, exist_ok=False)
        return True
    return False
