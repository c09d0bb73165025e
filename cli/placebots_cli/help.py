"""The layout of `--help`: commands under their use, and options under their subject."""

from dataclasses import fields
from typing import Any

from typer.core import TyperCommand, TyperGroup

from placebots import Rules
from placebots_cli.options import READING

SUBJECTS = {
    "Reading the map": set(READING),
    "Rules": {"rules", *(field.name for field in fields(Rules))},
}
HEADINGS = ("Arguments", "Options", *SUBJECTS)


class CommandsByUse(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand)
            row = (name.ljust(width), command.get_short_help_str(formatter.width))
            sections.setdefault(str(command.rich_help_panel), []).append(row)
        _write(formatter, sections)


class OptionsBySubject(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in HEADINGS}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                sections[self._heading(parameter)].append(row)
        _write(formatter, sections)

    def _heading(self, parameter: Any) -> str:
        if parameter.param_type_name == "argument":
            return "Arguments"
        takes_rules = any(each.name == "rules" for each in self.params)
        for subject, names in SUBJECTS.items():
            # `stress` has a budget too, but of seconds.
            if parameter.name in names and takes_rules:
                return subject
        return "Options"


def _write(formatter: Any, sections: dict[str, list[tuple[str, str]]]) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
