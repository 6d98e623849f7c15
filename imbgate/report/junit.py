"""junit.xml, for GitLab and Jenkins: one test case for each check."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from imbgate.core.wording import printable
from imbgate.result.record import Record


def render(result: Record) -> str:
    outcomes = [check.passed for check in result.checks]
    counts = {
        "tests": len(outcomes),
        "failures": outcomes.count(False),
        "errors": 0,
        "skipped": outcomes.count(None),
    }
    name, totals = printable(result.name), {key: str(value) for key, value in counts.items()} | {"time": "0"}
    root = Element("testsuites", totals, name="imbgate")
    suite = SubElement(root, "testsuite", totals, name=name)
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
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
