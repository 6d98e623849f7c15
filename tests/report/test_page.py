"""The page, as a file and in a real browser."""

import os
import re
import shutil

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from playwright.sync_api import sync_playwright
from support import EXAMPLES, Project, counts, mixed, scores, table

import imbgate
from imbgate.methods.registry import METHODS
from imbgate.report import html, markdown

AWKWARD = {"x1": "$x_$ </script><img src=x>", "x2": "詐欺" * 60}


def page_of(result):
    return html.render(html.draw(result, result.plot_data))


def drawn(page, method):
    """A panel's marks by outcome, and a test of whether points are in its flagged region."""
    panel = re.search(rf'data-method="{method}".*?</svg>', page, re.DOTALL)[0]
    paths = dict(re.findall(r'<path class="(\w+)" d="([^"]*)"', panel))
    points = {
        name: np.array(re.findall(r"M(\S+) ([\d.]+)", paths[name]), float).reshape(-1, 2)
        for name in ("tp", "fp", "fn", "tn")
    }
    rings = [
        Outline(np.array(re.findall(r"([-\d.]+) ([-\d.]+)", ring), float))
        for ring in paths["flagged"].split("M")[1:]
    ]
    return points, lambda xy: sum((ring.contains_points(xy) for ring in rings), np.zeros(len(xy))) % 2 == 1


@pytest.mark.parametrize(
    ("model", "threshold"),
    [("logistic_regression", 0.1), ("gradient_boosting", "f1"), ("random_forest", 0.1)],
)
def test_the_drawn_boundary_parts_the_points_as_the_table_counts_them(project, model, threshold):
    result = project.run(table(), model=model, threshold=threshold, split={"test_size": 0.3})
    page = page_of(result)
    for method in result.methods:
        points, inside = drawn(page, method)
        rare, other = (
            inside(np.concatenate([points[a], points[b]])) for a, b in (("tp", "fn"), ("fp", "tn"))
        )
        assert (rare.sum(), other.sum(), (~rare).sum(), (~other).sum()) == counts(result, method)
        assert tuple(map(len, points.values())) == counts(result, method)


def test_with_folds_the_marks_are_the_rows_that_the_table_counts(project):
    result = project.run(table(), split={"folds": 5})
    for method in result.methods:
        points, _ = drawn(page_of(result), method)
        assert tuple(map(len, points.values())) == counts(result, method)


def test_with_many_features_the_boundary_comes_into_view(project):
    result = project.run(table(3000, columns=30))
    boundary = result.plot_data.boundary
    assert boundary.names == ("x1", "x2")
    assert "28 more features held" in boundary.caption
    assert all(0 < (surface.margin >= 0).mean() < 1 for surface in boundary.surfaces.values())
    assert project.run(plot=["x5", "x1"]).plot_data.boundary.names == ("x5", "x1")


def test_outliers_do_not_flatten_the_plot(project):
    data = table()
    data.loc[::40, "x2"] = 1e6
    assert project.run(data, split={"folds": 2}).plot_data.boundary.grid.y.max() < 20


@pytest.mark.parametrize("keys", [{"plot": False}, {"features": ["x1"]}, {"features": ["colour", "member"]}])
def test_without_a_plane_each_method_shows_its_scores(project, keys):
    page = page_of(project.run(mixed(), **keys))
    assert 'class="plot plane"' not in page
    assert page.count('class="plot histogram"') == 6


def test_the_page_does_not_grow_with_the_data(project):
    data = table(150_000, columns=60).assign(shop=lambda frame: "secret" + (frame.index % 400).astype(str))
    data.assign(customer=[f"private{n}" for n in range(150_000)]).to_parquet(project.folder / "data.parquet")
    result = project.run(
        dataset="data.parquet",
        ignore=["shop"],
        slices={"shop": {"floors": {"recall": 0.9}}},
    )
    page = page_of(result)
    assert result.test.rows == 45_000
    assert len(page.encode()) < 500_000
    assert len(markdown.render(result)) < 60_000
    assert "private" not in page


def test_the_most_ragged_boundaries_fit_the_size_limit(project):
    project.write(
        "train.py",
        "from sklearn.tree import ExtraTreeClassifier as build",
    )
    data = table(12_000, share=0.45, shift=0)
    result = project.run(data, model={"factory": "train.py:build"}, methods=list(METHODS), slices=["x1"])
    assert len(page_of(result).encode()) < 500_000


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("IMBGATE_REQUIRE_BROWSER") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking", "--disable-component-update"]
        )


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reports"))
    awkward = (
        table()
        .rename(columns=AWKWARD)
        .replace({"label": {0: "<=50K", 1: "<b>詐欺"}})
        .assign(region="x" * 300)
    )
    failing = imbgate.run(EXAMPLES / "worked/failing.yaml")
    failing.write(project.folder / "base")
    results = {
        "failing": failing,
        "compared": imbgate.run(EXAMPLES / "worked/passing.yaml", project.folder / "base"),
        "awkward": project.run(awkward, slices=["region"], split={"folds": 3}, name="<i>" + "long" * 50),
        "scores": project.judge(scores(), costs={"miss": 9, "false_alarm": 1}, ceilings={"cost": 1}),
        "fraud": imbgate.run(EXAMPLES / "fraud/gate.yaml"),
        "gates": project.run(table(), gates={"a": {}, "b": {"threshold": 0.9, "floors": {"recall": 0.9}}}),
        "decisions": project.run(scores().round().astype(int), predictions={"decision": "score"}),
    }
    return {name: (result, result.write(project.folder / name).as_uri()) for name, result in results.items()}


@pytest.fixture
def visit(browser, reports):
    faults, contexts = [], []

    def open_page(name, **options):
        result, address = reports[name]
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        return result, page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def matrix(locator):
    return tuple(
        int(locator.locator(f"[data-text={cell}]").inner_text().replace(",", ""))
        for cell in ("tp", "fp", "fn", "tn")
    )


@pytest.mark.parametrize("name", ["failing", "compared", "awkward", "scores", "decisions", "fraud", "gates"])
def test_nothing_overflows_a_phone(visit, name):
    _, page = visit(name, viewport={"width": 380, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.locator("svg[role=img]:not([aria-label])").count() == 0


def test_the_first_screen_holds_the_verdict_and_what_to_try(visit):
    _, page = visit("failing", viewport={"width": 1280, "height": 800})
    assert page.inner_text("h1") == "FAIL"
    assert "caught 5 of 27 fraud rows, with 2 false alarms" in page.inner_text("header")
    assert page.locator(".check").first.get_attribute("class") == "check fail"
    for part in ("#checks", "#advice"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 800


def test_the_stepper(visit):
    result, page = visit("failing")
    shown = page.locator(".panel.shown")
    assert shown.get_attribute("data-method") == "naive"
    for method in result.methods:
        page.get_by_role("button", name=method).click()
        assert matrix(shown) == counts(result, method)
    page.keyboard.press("ArrowLeft")
    assert shown.get_attribute("data-method") == "class_weight"
    page.click("#play")
    page.wait_for_selector(".panel.shown[data-method=naive]")


@pytest.mark.parametrize("name", ["failing", "compared", "awkward", "scores"])
def test_the_slider_starts_at_the_reported_counts(visit, name):
    result, page = visit(name)
    section = page.locator("#threshold")
    assert matrix(section) == counts(result)
    ring = section.locator(".ring").first.get_attribute("style")
    section.locator("input").press("Home")
    assert matrix(section)[0] == result.test.positives
    assert section.locator(".ring").first.get_attribute("style") != ring
    section.get_by_role("button").click()
    assert matrix(section) == counts(result)


def test_the_slider_counts_what_its_threshold_flags(visit):
    data = scores()
    _, page = visit("scores")
    section = page.locator("#threshold")
    for stop in ("15", "40", "80"):
        section.locator("input").fill(stop)
        flagged = data.score >= float(section.locator("[data-text=threshold]").inner_text())
        tp, fp, fn, _ = matrix(section)
        assert (tp, fp) == ((flagged & (data.label == 1)).sum(), (flagged & (data.label == 0)).sum())
        assert float(section.locator("[data-text=cost]").inner_text()) == pytest.approx((9 * fn + fp) / 1000)


def test_each_gate_of_an_overview_has_its_own_controls(visit):
    result, page = visit("gates")
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))
    first, second = (page.locator(f'[id="{name}.gate"]') for name in result.gates)
    second.get_by_role("button", name="oversample").click()
    second.locator("input").press("Home")
    assert matrix(second.locator(".panel.shown")) == counts(result.gates["a"], "oversample")
    assert matrix(second.locator('[id="a.threshold"]'))[0] == result.gates["a"].test.positives
    assert matrix(first.locator(".panel.shown")) == counts(result.gates["b"])
    assert matrix(first.locator('[id="b.threshold"]')) == counts(result.gates["b"])


def test_a_sampled_gate_shows_weighted_counts_and_its_time(visit):
    result, page = visit("fraud")
    tp, fp, fn, tn = counts(result)
    assert matrix(page.locator("#threshold")) == (tp, 20 * fp, fn, 20 * tn)
    assert 'weighted by "sample_weight"' in page.inner_text("header")
    assert page.locator("#time .point").count() == 16  # two for each week


def test_every_fact_is_there_without_javascript(visit):
    result, page = visit("failing", java_script_enabled=False)
    for method in result.methods:
        panel = page.locator(f"[data-method={method}]")
        assert panel.locator(".plane svg").is_visible()
        assert matrix(panel) == counts(result, method)
    assert matrix(page.locator("#threshold")) == counts(result)
    assert page.locator("button:visible, input:visible").count() == 0


def test_print_shows_every_method(visit):
    _, page = visit("failing")
    page.emulate_media(media="print")
    assert page.locator(".panel:visible").count() == 5


def test_names_stay_text(visit):
    _, page = visit("awkward")
    assert page.locator(".panel.shown .x-label").inner_text() == AWKWARD["x1"]
    assert "<b>詐欺 rows" in page.inner_text("header") and "<=50K" in page.inner_text("#data")
    assert page.locator("img").count() == 0
