"""What MkDocs needs to build the site, beyond mkdocs.yml."""

import re
from pathlib import Path

from griffe import DocstringSectionKind, Extension
from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent


def on_files(files, config):
    """Bring the files that pages link to from outside docs/ into the site."""
    linked = set()
    for page in files.documentation_pages():
        linked.update(re.findall(r"\]\(\.\./([^)#]+)", page.content_string))
    for path in sorted(linked):
        if (ROOT / path).is_file():  # MkDocs reports the others as broken links
            files.append(File.generated(config, path, abs_src_path=str(ROOT / path)))


def on_page_markdown(markdown, **_):
    """In the site, those files stand beside the pages."""
    return re.sub(r"\]\((\.\./|docs/)", "](", markdown)


class OwnTypes(Extension):
    """Parameters that share a description keep their own types, and not that of the first."""

    def on_function(self, *, func, **_):
        self._retype(func)

    def on_class(self, *, cls, **_):
        self._retype(cls)

    def _retype(self, owner):
        if owner.docstring is None:
            return
        for section in owner.docstring.parsed:
            if section.kind is DocstringSectionKind.parameters:
                for described in section.value:
                    declared = owner.parameters[described.name]
                    described.annotation = declared.annotation
                    described.default = declared.default
