"""Upload files or a whole folder, in pieces, since a message to the kernel holds about 10 MB."""

import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import anywidget

from workbench.dashboards.widgets.bridge import send

MOST_FILES = 100_000


class Uploader(anywidget.AnyWidget):
    """Writes each upload into a new folder below `into`, and then tells `done` where it is."""

    _esm = Path(__file__).with_name("uploader.js").read_text("utf-8")

    def __init__(self, into: Path, done: Callable[[str], object]) -> None:
        super().__init__()
        self._into = into
        self._done = done
        self._paths: list[Path] = []
        self._whole = Path()
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: dict[str, Any], buffers: list[bytes]) -> None:
        """Every message gets an answer, before which the browser sends no other."""
        try:
            if "names" in message:
                self._begin(message["names"], message["bytes"])
            elif "file" in message:
                with self._paths[message["file"]].open("ab") as file:
                    file.write(buffers[0])
        except (ValueError, OSError) as error:
            send(self, {"problem": f"The upload failed. {error}"})
            return
        send(self, {"problem": ""})
        if "end" in message:
            self._done(str(self._whole))

    def _begin(self, names: list[str], size: int) -> None:
        if len(names) > MOST_FILES:
            raise ValueError(f"It has over {MOST_FILES:,} files. Copy them, and browse to them.")
        parts = [PurePosixPath(name).parts for name in names]
        for name, own in zip(names, parts, strict=True):
            if not own or ".." in PureWindowsPath(name).parts or PureWindowsPath(name).anchor:
                raise ValueError(f"The name {name!r} cannot be used. Rename the file.")
        self._into.mkdir(parents=True, exist_ok=True)
        if size > shutil.disk_usage(self._into).free:
            raise ValueError(f"The disk has no room for {size / 1e6:,.0f} MB.")
        folder = next(path for n in count(1) if not (path := self._into / str(n)).exists())
        self._paths = [folder.joinpath(*own) for own in parts]
        for path in self._paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
        tops = {own[0] for own in parts}
        self._whole = folder / tops.pop() if len(tops) == 1 else folder
