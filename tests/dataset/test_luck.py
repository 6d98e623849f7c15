"""The seed and new rows should not decide a verdict."""

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve
from support import scores, table

from imbgate.core.table import Table, TextColumn
from imbgate.dataset.roles import Roles
from imbgate.dataset.splits import SplitKeys


def with_positives(positives):
    data = table(1000, shift=0).assign(label=[1] * positives + [0] * (1000 - positives))
    return data.assign(x1=data.x1 + 2 * data.label)


@pytest.mark.parametrize(("positives", "judged"), [(130, 1000), (134, 300), (4, 300)])
def test_few_positives_are_judged_in_five_folds(project, positives, judged):
    result = project.run(with_positives(positives), methods=["naive"])
    assert result.test.rows == judged
    assert ("5 folds" in result.split) is (judged == 1000)


def test_a_stated_split_is_kept(project):
    assert project.run(with_positives(60), split={"test_size": 0.3}).test.positives == 18


def test_folds_give_one_threshold_from_all_their_scores(project):
    data = scores()
    result = project.judge(data, split={"folds": 5}, threshold="f1")
    precision, recall, cuts = precision_recall_curve(data.label, data.score)
    best = cuts[np.nanargmax((precision * recall / (precision + recall))[:-1])]
    assert result.gated_method.threshold == best
    assert f"flag rows with score >= {best}" in repr(result)
    assert f"PASS at threshold {best:.4g}:" in repr(result)


@pytest.mark.parametrize("group", [None, "patient"])
def test_appended_rows_leave_nearly_all_others_on_their_side(group):
    positive = np.random.default_rng(0).random(3150) < 0.1

    def judged(rows):
        patients = TextColumn.from_cells(str(row // 3) for row in range(rows))
        cells, roles = Table({"patient": patients}), Roles("label", split_group=group)
        return SplitKeys.of(cells, positive[:rows], roles, None).with_lots(cells, roles).quantiles(0) > 0.7

    assert (judged(3000) == judged(3150)[:3000]).mean() > 0.98
