"""What MkDocs does to the pages, beyond mkdocs.yml."""

import doctest
import html
import json
import re
from itertools import cycle
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
NAMED_FILE = re.compile(r"^\*\*`(\S+?)`\*\*\n```(\w+)", re.MULTILINE)
CODE = re.compile(
    r'<div class="highlight"(>(?:<span class="filename".*?)?<pre>.*?</pre>)', re.DOTALL
)
TABLE = re.compile(r"<table>.*?</table>", re.DOTALL)
PICTURE = re.compile(r'<img [^>]*src="(?!data:)([^"]*)"[^>]*>')
SHORT_TYPE = re.compile(
    r"<autoref [^>]*>(Cell|MethodSpec|Number|Params|Resume|StrPath|Table)</autoref>"
)


def on_files(files, config):
    """Bring the files that pages link to from outside docs/ into the site."""
    linked = set()
    for page in files.documentation_pages():
        linked.update(re.findall(r"\]\(\.\./([^)#]+)", page.content_string))
    for path in sorted(linked):
        if (ROOT / path).is_file():  # MkDocs reports the others as broken links
            files.append(File.generated(config, path, abs_src_path=str(ROOT / path)))
    for source, (path, as_markdown) in PAGE_OF.items():
        files.append(File.generated(config, path, content=as_markdown(ROOT / source)))


def _licence(path):
    return f"# Licence\n\n{path.read_text()}"


def _notebook(path):
    parts = []
    for cell in json.loads(path.read_text())["cells"]:
        text = "".join(cell["source"])
        parts.append(f"```python\n{text}\n```" if cell["cell_type"] == "code" else text)
        parts += map(_output, cell.get("outputs", ()))
    link = f'<a href="{path.relative_to(ROOT)}" download>Download {path.name}</a> to run it.'
    return "\n\n".join([parts[0], link, *parts[1:]])


def _output(output):
    data = {kind: "".join(lines) for kind, lines in output.get("data", {}).items()}
    if "text/html" in data:
        shown = data["text/html"]
    elif "image/png" in data:
        shown = f'<img alt="The picture" src="data:image/png;base64,{data["image/png"]}">'
    else:
        shown = f"<pre>{html.escape(data.get('text/plain') or ''.join(output['text']))}</pre>"
    return f'<div class="output">{shown}</div>'


# Files that a browser would not show as they are.
PAGE_OF = {"LICENSE": ("licence.md", _licence), "examples/tour.ipynb": ("tour.md", _notebook)}


def on_page_markdown(markdown, **_):
    """In the site, those files stand beside the pages. A file's name becomes its block's title."""
    if "| Topic | Names |" in markdown:
        markdown = _with_docstrings(markdown)
    markdown = re.sub(r"\]\((\.\./|docs/)", "](", markdown)
    for source, (path, _) in PAGE_OF.items():
        markdown = markdown.replace(f"]({source})", f"]({path})")
    return NAMED_FILE.sub(r'```\2 title="\1"', markdown)


def _with_docstrings(markdown):
    """Each name in the table of public names leads to its docstring, further down."""
    table = re.search(r"\| Topic \| Names \|\n.*\n((?:\|.*\n)+)", markdown)[1]
    markdown = markdown.replace(table, re.sub(r"`(\w+)`", r"[`\1`](#placebots.\1)", table))
    for topic, names in re.findall(r"\| (.*) \| (.*) \|", table):
        markdown += f"\n\n## {topic}"
        for name in re.findall(r"\w+", names):
            is_made = name in ("Board", "Rules", "Writer", "Problem", "Answer")  # by users
            markdown += f"\n\n::: placebots.{name}"
            markdown += "\n    options: {merge_init_into_class: true}" * is_made
    return markdown


def on_page_content(content, **_):
    content = PICTURE.sub(r'<a href="\1" title="Open at full size">\g<0></a>', content)
    content = SHORT_TYPE.sub(r'<a href="#every-public-name">\1</a>', content)
    return TABLE.sub(_with_labels, CODE.sub(_with_text_to_copy, content))


def _text(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def _with_text_to_copy(block):
    """Of a session, the copy button takes what was typed, with no prompt and no output."""
    text = _text(block[1][1:])
    if text.startswith("$ "):
        typed = "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", text, re.MULTILINE))
    elif text.startswith(">>> "):
        sources = [example.source for example in doctest.DocTestParser().get_examples(text)]
        # At Python's prompt, only a blank line ends an indented block.
        typed = "".join(source + "\n" * ("\n " in source) for source in sources)
    else:
        return block[0]
    return f'<div class="highlight" data-copy="{html.escape(typed)}"{block[1]}'


def _with_labels(table):
    """On a phone a row stands as a list, in which each cell repeats its column's heading."""
    headings = cycle(re.findall(r"<th(?: [^>]*)?>(.*?)</th>", table[0]))
    table = re.sub(r"(?<=\d) (?=(m?s|MB|m²)\b)", "&nbsp;", table[0])  # a unit stays with its number
    return re.sub(
        r"<td\b", lambda _: f'<td data-label="{html.escape(_text(next(headings)))}"', table
    )
