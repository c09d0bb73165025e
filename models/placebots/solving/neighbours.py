"""The modules that a user's method imports from its own folder.

Their text travels with the method, and a worker imports them from that text. So they are there on
a machine that lacks the folder, and an edit during a study cannot change its later runs.
"""

import ast
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType

from placebots.formats.text import load
from placebots.values.errors import InputError

Neighbours = tuple[tuple[str, str], ...]  # the path and the text of each


def collect(file: Path, text: str) -> Neighbours:
    """What the file imports from its folder, directly or not. Its path must be absolute."""
    texts = {file: text}
    importers = [file]
    for importer in importers:  # the list grows as modules are found
        for other in sorted(_imported_files(importer, texts[importer], file.parent)):
            if other not in texts:
                texts[other] = load(other).content
                importers.append(other)
    return tuple((str(path), texts[path]) for path in importers[1:])


def syntax_error(path: str, error: SyntaxError | ValueError) -> InputError:
    line = getattr(error, "lineno", None) or 1
    return InputError(f"{path}, line {line}: {type(error).__name__}: {error.args[0]}")


def _imported_files(file: Path, text: str, folder: Path) -> set[Path]:
    try:
        tree = ast.parse(text, file)
    except (SyntaxError, ValueError) as error:
        raise syntax_error(str(file), error) from None
    found = set()
    for start, dotted_name in _imports(tree, file, folder):
        module = start
        for part in filter(None, dotted_name.split(".")):  # a.b imports a too
            module /= part
            found |= {path for path in _files_of(module) if path.is_file()}
    return found


def _imports(tree: ast.AST, file: Path, folder: Path) -> Iterator[tuple[Path, str]]:
    """Each name that may be a module, and the folder that it starts from."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield folder, alias.name
        elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
            start = file.parents[node.level - 1] if node.level else folder
            for alias in node.names:
                yield start, f"{node.module or ''}.{alias.name}"


def _files_of(module: Path) -> list[Path]:
    return [module / "__init__.py", Path(f"{module}.py")]


def install(folder: Path, neighbours: Neighbours) -> None:
    """Let this process import these modules, in place of those of the method that ran before."""
    for finder in list(sys.meta_path):
        if isinstance(finder, _Finder):
            sys.meta_path.remove(finder)
            for name in finder.served:
                sys.modules.pop(name, None)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(folder, neighbours))


class _Finder:
    def __init__(self, folder: Path, neighbours: Neighbours) -> None:
        self.folder = folder
        self.texts = {Path(path): text for path, text in neighbours}
        self.served: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = self._carried(name)
        if spec is None:
            return None
        usual = PathFinder.find_spec(name, path)
        if usual and usual.origin and Path(usual.origin) not in self.texts:
            return None  # an installed library of the same name goes first
        self.served.add(name)
        return spec

    def _carried(self, name: str) -> ModuleSpec | None:
        module = self.folder.joinpath(*name.split("."))
        for file in _files_of(module):
            if file in self.texts:
                return spec_from_file_location(
                    name, file, loader=_Loader(name, file, self.texts[file])
                )
        if any(module in file.parents for file in self.texts):  # a package with no __init__.py
            package = ModuleSpec(name, None)
            package.submodule_search_locations = [str(module)]
            return package
        return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, file: Path, text: str) -> None:
        super().__init__(name, str(file))
        self.text = text

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.text, self.path, "exec", dont_inherit=True)
