"""Says what is wrong with an answer, for the metrics that rate its rightness and give no reason."""

from dataclasses import replace

from ragas_action.judge.usage import Meter
from ragas_action.metrics.kind import QUESTION, REFERENCE, RESPONSE, Kind
from ragas_action.metrics.resolve import Metric
from ragas_action.result.rows import Evidence, Fault
from ragas_action.rows import Row
from ragas_action.scoring.backend import Context
from ragas_action.scoring.cells import Cells
from ragas_action.scoring.inputs import read_inputs, settled

FAULTS: tuple[Fault | None, ...] = (None, "false", "incomplete", "declined")
"""A fault is cached as its index here, since scores are kept even where text may not be."""
_PROBE = Metric("(fault)", Kind("fault", "FindFault", (QUESTION, RESPONSE, REFERENCE), calls=1))
_WITHOUT_REASONS = ("correctness", "nv_accuracy")


class Faults:
    """Asks the judge for faults. Its calls count in the budget, but their failure does not stop the run."""

    def __init__(self, context: Context) -> None:
        meter = Meter(context.meter.budget, context.setup.judge, None)
        meter.join(context.meter)
        self._keep_text = context.setup.keep_text
        self._cells = Cells(replace(context, meter=meter), baseline=None)

    async def close(self) -> None:
        await self._cells.close()

    async def find(self, row: Row, metric: Metric) -> list[Evidence]:
        """What is wrong with the answer: one note, or none if the judge cannot be asked."""
        inputs = read_inputs(_PROBE, row)
        if metric.kind.name not in _WITHOUT_REASONS or settled(_PROBE, row, inputs, has_failed=False):
            return []
        inputs["references"] = [inputs.pop(REFERENCE), *inputs.pop("other_references", ())]
        value, cell = await self._cells.ask(_PROBE, inputs)
        if value is None:
            return []
        fault = FAULTS[int(value)]
        reason = cell.evidence[0].reason if cell.evidence and self._keep_text else ""
        return [Evidence(kind="note", ok=fault is None, reason=reason, fault=fault)]
