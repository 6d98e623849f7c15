"""Each class's own recall, when several are joined as the positive one."""

from imbgate.dataset.counting import tally_for_intervals
from imbgate.dataset.rows import Rows
from imbgate.dataset.scored import ScoredData
from imbgate.result.record import ClassRecall
from imbgate.spec.plan import Plan
from imbgate.stats.metrics import METRICS


def recall_by_class(scored: ScoredData, plan: Plan) -> dict[str, ClassRecall]:
    """Worst first."""
    classes, label = scored.data.classes, scored.data.roles.label
    if len(classes.positive) == 1:
        return {}

    def divide(rows: Rows) -> list[Rows]:
        numbers = classes.numbers(rows.table.text(label))
        return [rows.where(numbers == classes.ordered.index(name)) for name in classes.positive]

    tallies = tally_for_intervals(scored.methods[plan.gated].map(Rows.positives), plan, divide)
    found = {
        name: ClassRecall(
            tally.confusion.tp, tally.confusion.positives, METRICS["recall"].estimate(tally, plan.spec.seed)
        )
        for name, tally in zip(classes.positive, tallies, strict=True)
    }
    return dict(sorted(found.items(), key=lambda item: item[1].recall.value or 0))
