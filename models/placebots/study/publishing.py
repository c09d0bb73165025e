"""Make a study's folder fit to publish: it holds its own inputs, and no private name."""

import getpass
import glob
import hashlib
import os
import platform
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from placebots.io.files import load
from placebots.io.maps import ROS_MAPS
from placebots.run.plugins import collect, is_file

INPUTS = "inputs"

# The folders of an absolute path, up to the first pattern.
FOLDERS = re.compile(
    r"""(?<![^\s"'(=,:\[]) /(?!dev/|proc/) (?:
        (?:home|Users)/[\w.@-]+ (?=["']|$)                    # a user's own folder
      | (?:(?<=["']/)|(?<=image:\ /)) (?:[^/"'*?[\n]+/)+      # in quotes or YAML, with spaces
      | (?:home|Users)/[\w.@-]+ (?![\w.@/-])                  # the same, in a sentence
      | (?:[\w.@+~-]+/)+
    )""",
    re.VERBOSE,
)


def _alias(folders: re.Match[str]) -> str:
    """Each folder has its own, so that two files of one name stay two."""
    return f"path-{hashlib.sha256(folders[0].encode()).hexdigest()[:4]}/"


def anonymous(value: Any, names: Collection[str] = ()) -> Any:
    """Text or JSON data without `names`, and with an alias for the folder of each absolute path."""
    if isinstance(value, dict):
        return {anonymous(key): anonymous(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [anonymous(each, names) for each in value]
    if not isinstance(value, str):
        return value
    if value.startswith("/"):  # all of it is a path, as if it stood in quotes
        value = FOLDERS.sub(_alias, f'"{value}')[1:]
    value = FOLDERS.sub(_alias, value) if "/" in value else value
    for name in filter(None, names):
        value = re.sub(rf"\b{re.escape(name)}\b", "...", value)
    return value


def own_names() -> list[str]:
    """This host's and this user's, which an error message may hold."""
    names = [platform.node(), platform.node().partition(".")[0]]
    with suppress(KeyError, OSError):
        names.append(getpass.getuser())
    return [name for name in names if name != "root"]  # also a word of branch and bound


def public_name(pattern: str, match: str) -> str:
    """What a study's files call a file that the study names by this pattern."""
    if folders := FOLDERS.match(f'"{pattern}', 1):
        return _alias(folders) + os.path.relpath(match, folders[0])
    return match


def matches(pattern: str, folder: Path) -> list[str]:
    if (folder / pattern).is_file():  # even if its name has a [ or a *
        return [pattern]
    names = glob.glob(pattern, root_dir=folder, recursive=True)
    return sorted(name for name in names if (folder / name).is_file())


def inputs(study: Path, patterns: Collection[str]) -> dict[str, Path]:
    """The study file and all that it reads, each by the place of its copy. The study file is first.

    It stands so deep in `INPUTS` that every `..` in a name stays inside.
    """
    files = {"study.toml": study}
    for pattern in patterns:
        for match in matches(pattern, study.parent):
            name, path = public_name(pattern, match).lstrip("/"), study.parent / match
            files[name] = path
            for named, other in _named_in(path.absolute()):
                files[os.path.join(os.path.dirname(name), anonymous(named).lstrip("/"))] = other
    depth = max(os.path.normpath(name).split("/").count("..") for name in files)
    start = os.path.join(INPUTS, *["study"] * depth)
    return {os.path.normpath(os.path.join(start, name)): path for name, path in files.items()}


def _named_in(path: Path) -> Iterator[tuple[str, Path]]:
    """The modules that a Python file imports from its folder, or the image of a ROS map."""
    if is_file(path.name):
        for module, _ in collect(path, load(path).content):
            yield os.path.relpath(module, path.parent), Path(module)
    elif path.suffix.lower() in ROS_MAPS:
        image = str(yaml.safe_load(load(path).content)["image"])
        yield image, path.parent / image


def copy_of(name: str, path: Path) -> bytes:
    if Path(name).suffix.lower() in (".toml", ".py", *ROS_MAPS):
        return str(anonymous(load(path).content)).encode()
    return path.read_bytes()
