"""`solve --budget 1..10`: a line for each budget, and their curve."""

import re
from collections.abc import Iterator, Sequence

import placebots
from placebots import InputError, Interrupted, Result, Writer
from placebots_cli.options import Case
from placebots_cli.output import exit_code, note, plain, say, say_json, trouble

LINE = "{:>6}  {:>9}  {:>6}  {}"


def budget_range(text: str | None) -> range | None:
    """None for a single budget."""
    if text is None or ".." not in text:
        return None
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*\.\.\s*([0-9]{1,9})\s*", text)
    if not found or int(found[1]) > int(found[2]):
        raise InputError(f"--budget takes a rising range such as 1..10, not {text!r}")
    return range(int(found[1]), int(found[2]) + 1)


def report_budgets(
    case: Case,
    results: Iterator[Result],
    writer: Writer,
    out: Sequence[str],
    json: bool,
    show: bool,
) -> int:
    """After Ctrl-C, the curve has the budgets so far."""
    done: list[Result] = []

    def report(result: Result) -> None:
        if not done and not json:
            say(LINE.format("budget", "watched", "share", "status"))
        done.append(result)
        share = "-" if result.share is None else f"{result.share:.1%}"
        if json:
            say_json(result.to_dict(case.number))
        else:
            say(LINE.format(result.rules.budget, plain(result.value), share, result.status))
        if show and not json and result.placement is not None:
            say(writer.drawing(result.board, result.placement))
        if not result.proved:
            note(f"budget {result.rules.budget}: {trouble(result, writer)}")

    try:
        for result in results:
            report(result)
    except Interrupted as interrupted:
        report(interrupted.result)
        raise
    finally:
        for name in out if done else ():
            placebots.save_curve(done, name)
            note(f"wrote {name}")
    return exit_code(result.status for result in done)
