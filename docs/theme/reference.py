"""How the docstrings become the Python reference."""

import re

from griffe import (
    DocstringAttribute,
    DocstringSectionAttributes,
    DocstringSectionKind,
    Extension,
)


class Reference(Extension):
    def on_module(self, *, mod, **_):
        if mod.path != "placebots":
            return
        public = {str(name): mod[str(name)] for name in mod.exports}
        public = {name: each for name, each in public.items() if each.docstring}
        fields = {name: _list_fields(each) for name, each in public.items() if each.is_class}
        for each in public.values():
            methods = each.functions.values() if each.is_class else ()
            for owner in (each, *methods):
                _retype_parameters(owner)
            if each.is_function:
                _link_result(each, fields)


def _sections(owner, kind):
    parsed = owner.docstring.parsed if owner.docstring else ()
    return [section for section in parsed if section.kind is kind]


def _retype_parameters(owner):
    """Parameters that share a description keep their own types, and not that of the first."""
    for section in _sections(owner, DocstringSectionKind.parameters):
        for described in section.value:
            declared = owner.parameters[described.name]
            described.annotation = declared.annotation
            described.default = declared.default


def _list_fields(cls):
    """Fields and properties stand in one list, each with an anchor. Returns their names."""
    if not _sections(cls, DocstringSectionKind.attributes):
        place = len(cls.docstring.parsed) - len(_sections(cls, DocstringSectionKind.examples))
        cls.docstring.parsed.insert(place, DocstringSectionAttributes([]))
    (section,) = _sections(cls, DocstringSectionKind.attributes)
    for name, member in cls.final_target.members.items():
        if member.is_attribute and member.docstring and not re.search("^_|graph$", name):
            text, member.docstring = member.docstring.value, None
            section.value.append(
                DocstringAttribute(name, description=text, annotation=member.annotation)
            )
    if not section.value:
        cls.docstring.parsed.remove(section)
    names = []
    for described in section.value:
        for name in described.name.split(", "):
            names.append(name)
            described.description += f'<span id="{cls.name}.{name}"></span>'
    return names


def _link_result(function, fields):
    for section in _sections(function, DocstringSectionKind.returns):
        (result,) = section.value
        result.annotation = function.returns
        for cls in re.findall(r"\w+", str(function.returns)):
            if names := fields.get(cls):
                links = (f'<a href="#{cls}.{name}"><code>{name}</code></a>' for name in names)
                result.description += f"\n\nFields of `{cls}`: {', '.join(links)}."
