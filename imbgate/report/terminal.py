"""The summary for a terminal or a CI log. It ends with the verdict."""

from imbgate.core.wording import printable, short
from imbgate.report import words
from imbgate.result.record import Result


def render(result: Result) -> str:
    checks, more = words.checks(result)
    blocks: list[list[str | None]] = [
        [f"imbgate: {short(result.name)}", words.balance(result), words.subject(result)],
        [f"note: {note}" for note in words.notes(result)],
        [*_table(words.method_table(result))] if len(result.methods) > 1 else [],
        [*_table(words.metric_table(result))],
        [words.accuracy(result), *words.practice(result), words.change(result)],
        *([*_table(table), rest] for table, rest in words.slice_tables(result)),
        [
            *(
                f"{words.STATUS[check.passed].replace('not judged', '--  ')}  {check.message}"
                for check in checks
            ),
            more,
        ],
    ]
    if advice := result.advice:
        blocks.append(
            [f"What to try: {advice.message}", *(f"    {line}" for line in (advice.spec or "").splitlines())]
        )
    weakened = [f"The gate itself changed: {line}." for line in (result.base.weakened if result.base else ())]
    blocks.append(
        [words.operating_point(result), f"{words.verdict(result)}: {words.headline(result)}", *weakened]
    )
    return "\n\n".join("\n".join(printable(line) for line in block if line) for block in blocks if block)


def _table(table: words.Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
