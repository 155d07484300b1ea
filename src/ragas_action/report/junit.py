"""junit.xml: a case for the verdict and one for each metric, red exactly when the exit code is not 0."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ragas_action.report import summary
from ragas_action.report.metrics import metric_lines
from ragas_action.report.terminal import metric_sentence, row_lines, trouble_lines
from ragas_action.result.models import Result
from ragas_action.text import line

_ROWS = 10


def junit_xml(result: Result) -> bytes:
    suite_name = line(f"ragas-action {summary.label(result)}", 100)
    suite = Element("testsuite", name=suite_name, time=f"{result.run.seconds:.3f}")

    def case(name: str, verdict: str, message: str, details: list[str]) -> None:
        element = SubElement(suite, "testcase", classname=suite_name, name=name)
        if outcome := _outcome(result, verdict):
            SubElement(element, outcome, message=message).text = "\n".join(details)
        else:
            SubElement(element, "system-out").text = "\n".join([message, *details])

    details = trouble_lines(result) or [*summary.context(result), *row_lines(result, _ROWS)]
    case("verdict", result.verdict, f"{summary.title(result)}. {line(result.reason)}".strip(), details)
    for metric in metric_lines(result):
        case(metric.name, metric.verdict, metric_sentence(metric), [metric.remark] if metric.remark else [])
    suite.set("tests", str(len(suite)))
    for attribute, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]:
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suites = Element("testsuites", {key: value for key, value in suite.items() if key != "skipped"})
    suites.append(suite)
    indent(suites)
    return bytes(tostring(suites, encoding="utf-8", xml_declaration=True)) + b"\n"


def _outcome(result: Result, verdict: str) -> str | None:
    if verdict == "pass":
        return None
    blocks = verdict in ("fail", "error") or (
        verdict == "inconclusive" and result.gate.inconclusive == "fail"
    )
    if blocks and result.exit_code:
        return "error" if verdict == "error" else "failure"
    return "skipped"
