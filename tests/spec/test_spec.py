"""A spec is read as it was typed, and its mistakes are named."""

import json

import jsonschema
import pytest
import yaml
from support import EXAMPLES, table

import imbgate
from imbgate.spec.load import load

START = "dataset: data.csv\nlabel: label\n"
VALID = START + "floors: {recall: 0.5}\n"


def mistakes(project, text):
    with pytest.raises(imbgate.InputError) as caught:
        load(project.write("spec.yaml", text))
    return str(caught.value).replace(f"{project.folder}/", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "floors:\n  recal: 0.5\n", 'spec.yaml:4:3: unknown metric "recal". Did you mean "recall"?'),
        (START + "flors: {recall: 0.5}\n", 'spec.yaml:3:1: unknown key "flors". Did you mean "floors"?'),
        (START + "floors: {}\n", "spec.yaml:3:1: `floors` is empty"),
        (START + "floors:\n", "spec.yaml:3:1: `floors` has no value"),
        (START, "`floors` is missing"),
        (
            START + "floors: {recall: .nan}\n",
            'spec.yaml:3:10: `floors.recall` cannot be ".nan". Write a number.',
        ),
        (START + "floors: {recall: nan}\n", "Write a number."),
        (START + "floors: {recall: true}\n", "Write a number."),
        (START + "floors: {recall: -1}\n", "It must be at least 0."),
        (START + "floors: {recall: 80}\n", "For 80%, write 0.8."),
        (START + "floors: {recall:0.8}\n", "spec.yaml:3:10"),
        (START + "floors: {brier: 0.1}\n", "Use `ceilings`."),
        (
            START + "floors:\n  recall: 0.9\n  recall: 0.1\n",
            'spec.yaml:5:3: "recall" is given twice, first on line 4',
        ),
        (START + "floors: {recall: 0.9, Recall: 0.1}\n", "is given twice"),
        (START + "floors: {pr_auc: 0.5}\n", 'Did you mean "average_precision"?'),
        (VALID + "slices: {a: {floors: {}}}\n", "`slices.a.floors` is empty"),
        (VALID + "gate: {min_positive: 5}\n", 'Did you mean "min_positives"?'),
        (VALID + "gate: {confidence: }\n", "`gate.confidence` has no value"),
        (VALID + "gate: {confidence: 95}\n", "at most 0.999"),
        (VALID + "slices: {a: {floor: {recall: 0.5}}}\n", 'Did you mean "floors"?'),
        (VALID + "methods: [naive, oversampling]\n", 'Did you mean "oversample"?'),
        (VALID + "methods: [naive, oversample]\n", "which of these methods is gated"),
        (VALID + "gate: {method: smote}\n", "is not in `methods`"),
        (VALID + "methods: [naive]\nthreshold: 0.3\n", "sets only `tuned_threshold`"),
        (VALID + "threshold: {objective: cost}\n", "Add `costs"),
        (VALID + "threshold: 30\n", "from 0 to 1"),
        (VALID + "ceilings: {recall: 0.2}\n", "below its floor"),
        (VALID + "model: forest\n", 'Did you mean "random_forest"?'),
        (VALID + "model: {factory: train.py}\n", "a colon and a function"),
        (VALID + "model: {file: model.joblib}\n", "which are held out"),
        (VALID + "model: {file: model.joblib}\nsplit: {test_size: 0.3}\n", "which are held out"),
        (VALID + "model: {file: model.joblib}\nsplit: {folds: 5}\n", "which are held out"),
        (
            VALID + "predictions: {score: s}\nthreshold: {objective: f1}\n",
            "cannot be tuned on the rows that it is judged on",
        ),
        (VALID + "predictions: {score: s, scale: raw}\n", "raw scores have no threshold"),
        (VALID + "predictions: {score: s, decision: d}\n", "exactly one"),
        (VALID + "predictions: {decision: d}\nthreshold: 0.3\n", "decisions have no threshold"),
        (VALID + "predictions: {score: s}\nmethods: [naive]\n", "judged as it is"),
        (VALID + "split: none\n", "needs rows held out"),
        (VALID + "split: {time: t, folds: 3}\n", "each choose the test rows"),
        (VALID + "split: {test_size: 1}\n", "below 1"),
        (VALID + "plot: [x1]\n", "two different features"),
        (VALID + "engine: spark\n", "unknown engine"),
        (VALID.replace("data.csv", "https://example.com/data.csv"), "local files only"),
        (VALID.replace("data.csv", "{path: a.csv, encoding: klingon}"), "unknown encoding"),
        (VALID + "\tseed: 1\n", "spec.yaml:4:1: not valid YAML"),
        ("", "the spec is empty"),
        ("- a\n", "has no keys"),
    ],
)
def test_a_mistake_is_named_with_its_place(project, text, message):
    assert message in mistakes(project, text)


def test_all_mistakes_are_reported_together_in_order(project):
    text = START + "floors: {recall: 80}\nsed: 1\nmethods: [naiv]\nceilings: {cost: 1}\nlabel: again\n"
    assert [line.split(":")[1] for line in mistakes(project, text).splitlines()] == ["3", "4", "5", "6", "7"]


def test_all_unknown_columns_are_reported_together(project):
    lines = project.refusal(table(), label="lable", ignore=["x11"], slices=["nothing"]).splitlines()
    assert len(lines) == 3
    assert 'Did you mean "label"?' in lines[0]


def test_values_are_kept_as_typed(project):
    def loaded(line):
        return load(project.write("spec.yaml", VALID + line)).spec

    assert [loaded(f"positive: {typed}").positive for typed in ("yes", "010", "null", "1.0")] == [
        ["yes"],
        ["010"],
        ["null"],
        ["1.0"],
    ]
    assert loaded("threshold: 1e-3").threshold.value == 0.001


@pytest.mark.parametrize(
    ("line", "gated"),
    [
        ("", "tuned_threshold"),
        ("methods: [smote]", "smote"),
        ("model: {factory: train.py:build}", "naive"),
        ("model: {factory: train.py:build}\nthreshold: f1", "tuned_threshold"),
        ("predictions: {score: s}", "model"),
    ],
)
def test_the_default_gated_method(project, line, gated):
    assert load(project.write("spec.yaml", VALID + line)).gated == gated


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID + "#" * 300_000, "at most 256 kB"),
        (VALID + "name: " + "[" * 5000, "nested at most"),
        (VALID + "ignore: &a [*a]\n", "nested at most"),
        (
            VALID + "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
            "at most 50,000 values",
        ),
    ],
    ids=["size", "nesting", "cycle", "aliases"],
)
def test_limits(project, text, message):
    assert message in mistakes(project, text)


def test_the_schema_accepts_the_examples_and_rejects_mistakes(project):
    schema = json.loads(project.command("schema").stdout)
    specs = list(EXAMPLES.glob("*/*.yaml"))
    assert len(specs) == 8
    for path in specs:
        jsonschema.validate(yaml.safe_load(path.read_text(encoding="utf-8")), schema)
    for mistake in (
        "flors: 1",
        "ceilings: {recal: 0.5}",
        "ceilings: {recall: 80}",
        "methods: [naiv]",
        "gate: {x: 1}",
    ):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(yaml.safe_load(VALID + mistake), schema)


@pytest.mark.parametrize("line", [r'name: "\U00110000"', r'dataset: "\ud800"', r'dataset: "a\0b"'])
def test_an_escape_that_spells_no_character_is_no_crash(project, line):
    with pytest.raises(imbgate.InputError):
        imbgate.run(project.write("spec.yaml", f"label: label\nfloors: {{recall: 0.5}}\n{line}\n"))


def test_no_break_spaces_are_spaces(project):
    pasted = (START + "floors:\n  recall: 0.5\n").replace(" ", "\u00a0")
    assert load(project.write("spec.yaml", pasted)).spec.floors == {"recall": 0.5}
