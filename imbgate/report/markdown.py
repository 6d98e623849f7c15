"""summary.md, which is also the job summary and the pull request's comment."""

import re

from imbgate.core.wording import printable, short
from imbgate.report import sentences, tables
from imbgate.result.overview import Overview
from imbgate.result.record import Record

_MARKS = {True: "✅ PASS", False: "❌ FAIL", None: "➖ not judged"}
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# What GitHub turns into a mention, a reference, a link or an emoji. A zero-width space prevents it.
_LIVE = re.compile(r"[@#]|:(?=\S)|\bwww(?=\.)|\bGH-", re.IGNORECASE)


def text(plain: str) -> str:
    """Text that stays text on GitHub, whatever a column or a class is called."""
    plain = _LIVE.sub("\\g<0>\u200b", printable(plain))
    plain = plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(r"\\\g<0>", plain)


def render(result: Record | Overview) -> str:
    blocks = _overview(result) if isinstance(result, Overview) else _gate(result)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _heading(passed: bool, verdict: str, name: str) -> str:
    return f"## {'✅' if passed else '❌'} {verdict}: {text(short(name))}"


def _warning(weakened: list[str]) -> str:
    lines = [f"> - {text(line)}" for line in weakened[:50]]
    return (
        "\n".join(["> [!WARNING]", "> **The gate itself changed since the base run.**", *lines])
        if lines
        else ""
    )


def _overview(overview: Overview) -> list[str]:
    blocks = [
        _heading(overview.passed, sentences.STATUS[overview.passed], overview.name),
        _warning(overview.weakened),
        f"**{text(sentences.gates_headline(overview))}.**",
        _table(tables.gate_table(overview)),
    ]
    for name, gate in overview.gates.items():
        blocks += _collapsed(f"{_MARKS[gate.passed]}: {name}", _gate(gate)[1:])
    return blocks


def _gate(result: Record) -> list[str]:
    checks, more = sentences.checks(result)
    blocks = [
        _heading(result.passed, sentences.verdict(result), result.name),
        _warning(result.base.weakened if result.base else []),
        f"**The model {text(sentences.headline(result))}.** {text(sentences.accuracy(result))}",
        text(" ".join(sentences.beside_headline(result))),
        text(sentences.operating_point(result) or ""),
        _table([["verdict", "check"], *([_MARKS[check.passed], check.message] for check in checks)]),
        text(more or ""),
        text(sentences.change(result) or ""),
    ]
    if advice := result.advice:
        blocks += [
            f"**What to try.** {text(advice.message)}",
            "\n".join(f"    {line}" for line in (advice.spec or "").splitlines()),
        ]
    metrics = _table(tables.metric_table(result))
    blocks += [metrics] if result.base else _collapsed("All metrics", [metrics])
    if len(result.methods) > 1:
        blocks += _collapsed("The methods compared", [_table(tables.method_table(result))])
    if result.slices:
        parts = []
        for table, rest in tables.slice_tables(result):
            parts += [_table(table), rest or ""]
        blocks += _collapsed("Slices, worst first", parts)
    facts = [
        sentences.balance(result),
        sentences.subject(result),
        *sentences.practice(result),
        *sentences.notes(result),
    ]
    blocks += _collapsed("The data, and notes", ["\n".join(f"- {text(fact)}" for fact in facts)])
    return blocks


def _collapsed(title: str, blocks: list[str]) -> list[str]:
    return [f"<details><summary>{title}</summary>", *blocks, "</details>"]


def _table(table: tables.TextRows) -> str:
    header, *rows = (f"| {' | '.join(map(text, row))} |" for row in table)
    return "\n".join([header, "|---" * len(table[0]) + "|", *rows])
