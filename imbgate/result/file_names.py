"""The files of an output folder."""

REPORT, SUMMARY, JUNIT, RESULTS = OUTPUTS = ("report.html", "summary.md", "junit.xml", "results.json")
ERRORS, IDS = ID_FILES = ("errors.csv", "ids.npz")  # they hold data about single rows
