"""Where a command may write: never over an input, and over other files only if they are its own."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

import workbench as wb
from workbench.cli import earlier, inputs
from workbench.cli.inputs import Input
from workbench.io.store.manifest import read_mark
from workbench.io.store.save_and_load import check_replaceable, check_writable

if TYPE_CHECKING:
    import xarray as xr


class Outputs:
    """A command's --out and --csv, which are checked before the work starts.

    Make it before reading the input, call `check_against` once that is read, and `write` last.
    `kind` is that of the result, as `earlier` names it, and `read` is what the command reads.
    """

    def __init__(
        self, kind: str, read: list[Input], out: str | None, csv: str | None, force: bool
    ) -> None:
        self.kind = kind
        self.out = out
        self.csv = csv
        self.force = force
        self._protect(read)
        if out:
            self._check_store(out)
        if csv:
            _check_file("--csv", csv)
        if out and csv and _are_nested(_absolute(out), _absolute(csv)):
            raise ValueError("--csv must lie outside the store that --out names.")

    def check_against(self, data: xr.Dataset) -> None:
        """The checks that need the input: its pictures, and the columns that it may give the table."""
        self._protect(inputs.named_by(data))
        self._check_table(earlier.possible_columns(self.kind, data))

    def write(self, result: xr.Dataset) -> None:
        """Write what was asked for, and print the report."""
        if self.out:
            if self.force and _absolute(self.out).is_file():
                _absolute(self.out).unlink()
            wb.save(result, self.out)
            click.echo(f"Wrote {self.out}")
        if self.csv:
            table = wb.to_table(result)
            self._check_table(earlier.columns_of(table))
            wb.write_table(table, self.csv)
            click.echo(f"Wrote {self.csv}")
        click.echo(f"\n{wb.report(result)}")

    def _check_table(self, columns: earlier.Columns) -> None:
        if not self.csv or self.force or not _has_content(_absolute(self.csv)):
            return
        if not earlier.is_table(_absolute(self.csv), self.kind, columns):
            raise _not_earlier("--csv", self.csv, f"table of this command's {self.kind}")

    def _protect(self, read: list[Input]) -> None:
        for option, name in (("--out", self.out), ("--csv", self.csv)):
            if name:
                protect(read, option, name)

    def _check_store(self, name: str) -> None:
        target = _absolute(name)
        if self.force and target.is_file():
            check_writable(target)
            return
        check_replaceable(name)
        if read_mark(target) and not self.force and earlier.kind_of_store(target) != self.kind:
            raise _not_earlier("--out", name, f"store of this command's {self.kind}")


def check_weights(kind: str, read: list[Input], out: str, force: bool) -> Path:
    """Refuse an --out at which weights of this kind would destroy something else."""
    protect(read, "--out", out)
    _check_file("--out", out)
    target = _absolute(out)
    if not force and _has_content(target) and earlier.kind_of_weights(target) != kind:
        raise _not_earlier("--out", out, kind)
    return target


def protect(read: Iterable[Input], option: str, name: str) -> None:
    """Refuse a destination that is an input under any name, or that the next run would read."""
    target = _absolute(name)
    for source in read:
        if target.exists() or source.suffixes:  # a folder may hold a link to a file not yet there
            for file in source.files():
                if _is_same(file, target):
                    raise ValueError(
                        f"{option} {name} would overwrite the input {file}. Choose another name."
                    )
        if _would_be_read(target, source):
            raise ValueError(
                f"{option} {name} lies in the input {source.path}, so the next run would read "
                "it as data. Write it outside that folder."
            )
    for folder in target.parents:
        if read_mark(folder):
            raise ValueError(f"{option} {name} lies inside the store {folder}. Write it outside.")


def _would_be_read(target: Path, source: Input) -> bool:
    """Whether a new file would lie in an input folder, and be taken for one of its files."""
    if not source.suffixes:
        return False
    return any(
        _is_same(folder, source.path) and source.reads(target.relative_to(folder))
        for folder in target.parents
    )


def _check_file(option: str, name: str) -> None:
    target = _absolute(name)
    if target.exists() and not target.is_file():
        raise ValueError(f"{option} {name} is a folder or a device. Give a file's name.")
    check_writable(target)


def _not_earlier(option: str, name: str, what: str) -> ValueError:
    return ValueError(
        f"{option} {name} exists, and is not an unedited {what}. Choose another name, or add "
        "--force to replace it."
    )


def _absolute(name: str) -> Path:
    return Path(os.path.realpath(Path(name).expanduser()))


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _are_nested(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)


def _is_same(first: Path, second: Path) -> bool:
    """Whether two paths name one file, also through a link or in another letter case."""
    try:
        return first.samefile(second)
    except OSError:  # one of them is not there, though a link may already point to it
        return os.path.islink(first) and os.path.realpath(first) == str(second)  # noqa: PTH114
