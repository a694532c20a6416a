"""Writing a file whole or not at all, and several files all or none."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from cutline.core.messages.errors import InputError

#: Inside `together`, the finished scratch file of each target.
_staged: ContextVar[dict[Path, Path] | None] = ContextVar("staged", default=None)


@contextmanager
def together() -> Iterator[dict[Path, Path]]:
    """Hold back each file that `replacing` writes, until the block ends with no error."""
    if (outer := _staged.get()) is not None:
        yield outer
        return
    staged: dict[Path, Path] = {}
    token = _staged.set(staged)
    try:
        yield staged
        _move_into_place(staged)
    finally:
        _staged.reset(token)
        for scratch in staged.values():
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has finished."""
    target = Path(path).expanduser().resolve()
    with together() as staged, _writing(path), ExitStack() as on_error:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file. Name a file.")
        scratch = _beside(target)
        on_error.callback(scratch.unlink, missing_ok=True)
        scratch.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        scratch.replace(staged.setdefault(target, scratch))  # A later write replaces an earlier.
        on_error.pop_all()


def _move_into_place(staged: dict[Path, Path]) -> None:
    """Rename each scratch file. If one cannot be, put back those that went before it."""
    with ExitStack() as copies, ExitStack() as on_error:
        for position, (target, scratch) in enumerate(staged.items(), start=1):
            with _writing(target):
                old, existed = _beside(target), target.exists()
                if existed and position < len(staged):
                    copies.callback(old.unlink, missing_ok=True)
                    shutil.copy2(target, old)
                scratch.replace(target)
            if not existed:
                on_error.callback(target.unlink)
            elif position < len(staged):
                on_error.callback(old.replace, target)
        on_error.pop_all()


def _beside(target: Path) -> Path:
    return target.with_name(f".{uuid.uuid4().hex}{target.suffix}")


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose a folder that exists, has room, and that you may write to."
        ) from error
