"""For MkDocs: bring the files that pages link to from outside docs/ into the site."""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent


def on_files(files, config):
    linked = set()
    for page in files.documentation_pages():
        linked.update(re.findall(r"\]\(\.\./([^)#]+)", page.content_string))
    for path in sorted(linked):
        if (ROOT / path).is_file():  # MkDocs reports the others as broken links
            files.append(File.generated(config, path, abs_src_path=str(ROOT / path)))


def on_page_markdown(markdown, **_):
    """In the site, those files stand beside the pages."""
    return re.sub(r"\]\((\.\./|docs/)", "](", markdown)
