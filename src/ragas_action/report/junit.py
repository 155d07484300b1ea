"""junit.xml: a case for the verdict and for each metric and resource, red exactly when the run blocks."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ragas_action.report.terminal import error_lines, figure_sentence, worst_lines
from ragas_action.report.view import Report
from ragas_action.result.models import Result
from ragas_action.text import line


def junit_xml(report: Report) -> bytes:
    result, view = report.result, report.view
    suite_name = line(f"ragas-action {view.name}", 100)
    suite = Element("testsuite", name=suite_name, time=f"{result.run.seconds:.3f}")

    def case(name: str, verdict: str, message: str, details: list[str]) -> None:
        element = SubElement(suite, "testcase", classname=suite_name, name=name)
        if outcome := _outcome(result, verdict):
            SubElement(element, outcome, message=message).text = "\n".join(details)
        else:
            SubElement(element, "system-out").text = "\n".join([message, *details])

    details = error_lines(view.error) if view.error else [*view.context, *worst_lines(view.worst, view.moved)]
    case("verdict", result.verdict, view.headline, details)
    for metric in view.metrics:
        case(metric.name, metric.verdict, figure_sentence(metric), [metric.remark] if metric.remark else [])
    for resource in view.resources:
        case(resource.name, resource.verdict or "pass", figure_sentence(resource), [])
    suite.set("tests", str(len(suite)))
    for attribute, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]:
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suites = Element("testsuites", {key: value for key, value in suite.items() if key != "skipped"})
    suites.append(suite)
    indent(suites)
    return bytes(tostring(suites, encoding="utf-8", xml_declaration=True)) + b"\n"


def _outcome(result: Result, verdict: str) -> str | None:
    """The element that marks a case with that verdict; None for a pass."""
    if verdict == "pass":
        return None
    blocks = result.gate.inconclusive == "fail" if verdict == "inconclusive" else verdict in ("fail", "error")
    if blocks and result.exit_code:
        return "error" if verdict == "error" else "failure"
    return "skipped"
