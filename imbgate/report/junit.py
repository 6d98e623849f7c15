"""junit.xml, for GitLab and Jenkins: one test case for each check."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from imbgate.core.wording import printable
from imbgate.result.overview import Overview
from imbgate.result.record import Check, Record


def render(result: Record | Overview) -> str:
    gates = result.gates if isinstance(result, Overview) else {result.name: result}
    root = Element(
        "testsuites", _totals([check for gate in gates.values() for check in gate.checks]), name="imbgate"
    )
    root.extend(_suite(printable(name), gate) for name, gate in gates.items())
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _totals(checks: list[Check]) -> dict[str, str]:
    outcomes = [check.passed for check in checks]
    counts = {
        "tests": len(outcomes),
        "failures": outcomes.count(False),
        "errors": 0,
        "skipped": outcomes.count(None),
    }
    return {key: str(value) for key, value in counts.items()} | {"time": "0"}


def _suite(name: str, result: Record) -> Element:
    suite = Element("testsuite", _totals(result.checks), name=name)
    for check in result.checks:
        # Jenkins splits the class name at its last dot.
        case = SubElement(
            suite,
            "testcase",
            classname=f"imbgate.{name.replace('.', '_')}",
            name=printable(check.id),
            time="0",
        )
        message = printable(check.message)
        if check.passed:
            SubElement(case, "system-out").text = message
        else:  # Jenkins shows the attribute, and GitLab the text
            SubElement(case, "skipped" if check.passed is None else "failure", message=message).text = message
    return suite
