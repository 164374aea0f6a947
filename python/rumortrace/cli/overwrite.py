"""Refuses a command, before it does any work, if one of its outputs would replace an input or another output.

Options are known by their names in the tables here. A command that writes more gives `more_outputs(args)`, and one
that always reads standard input sets the default `paths=["-"]`.
"""

import argparse
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from .._core import Error, Reader
from ..arguments import StrPath, listed

#: Options whose paths go to the reader, which enters folders and takes up a corpus's companion files.
POSTS = {"paths": "an input", "history": "part of --history", "fit_on": "part of --llm-fit"}
INPUTS = {"model": "--model", "init": "--init", "mapping": "--mapping", "llm": "--llm"}
OUTPUTS = {
    "out": "-o",
    "html": "--html",
    "plot": "--plot",
    "checkpoint": "--checkpoint",
    "learn": "--learn",
    "metrics_file": "--metrics-file",
    "llm_cache": "--llm-cache",
}
#: Training may update the model that it starts from. Loading it refuses a file of another kind.
IN_PLACE = ("-o", "the --init file")
STDIN, STDOUT = 0, 1

#: A file's device and inode, or its real path if it does not exist yet.
Identity = tuple[int, int] | str


def _identity(file: StrPath | int) -> Identity | None:
    """None for a pipe, a device or a folder, which writing does not replace."""
    try:
        found = os.stat(file)
    except OSError:
        return None if isinstance(file, int) else os.path.realpath(file)
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _given(args: argparse.Namespace, options: dict[str, str]) -> Iterator[tuple[str, StrPath]]:
    return ((role, path) for name, role in options.items() for path in listed(vars(args).get(name) or ()))


def _files_met(root: StrPath) -> Iterator[StrPath]:
    for path in Reader.files(root) if os.path.isdir(root) or os.path.isfile(root) else ():
        yield path
        if os.path.basename(path) == "A.txt":
            from ..io.upfd import companions

            yield from companions(Path(path).parent)


def _inputs_among(outputs: set[Identity], args: argparse.Namespace) -> Iterator[tuple[Identity, str]]:
    """The inputs that are among `outputs`, each with words for what it is."""
    named: list[tuple[StrPath | int, str]] = [
        (os.path.expanduser(path) if option == "--llm" else path, f"the {option} file")
        for option, path in _given(args, INPUTS)
    ]
    named += [(STDIN, "standard input") if path == "-" else (path, role) for role, path in _given(args, POSTS)]
    yield from ((own, role) for file, role in named if (own := _identity(file)) in outputs)
    # Listing a corpus takes time, and only an output that exists can be in the list.
    if any(isinstance(output, tuple) for output in outputs):
        for role, root in _given(args, POSTS):
            for path in _files_met(root):
                if (own := _identity(path)) in outputs:
                    yield own, f"{role}, since it is read with {root}"


def refuse_overwrites(args: argparse.Namespace) -> None:
    outputs: dict[Identity, tuple[str, StrPath]] = {}
    more = args.more_outputs(args) if "more_outputs" in args else ()
    for option, path in (*_given(args, OUTPUTS), *more):
        if (own := _identity(path)) in outputs:
            raise Error(f"{path} would be written twice, as {outputs[own][0]} and as {option}; name another file")
        if own:
            outputs[own] = option, path
    # `>>` would add to an input. After `>` the file is empty, and there is nothing left to protect.
    if (own := _identity(STDOUT)) and os.fstat(STDOUT).st_size:
        outputs.setdefault(own, ("standard output", "this file"))
    for own, role in _inputs_among(set(outputs), args):
        option, path = outputs[own]
        if (option, role) != IN_PLACE:
            raise Error(f"{option} would write to {path}, which is {role}; write to another place")
