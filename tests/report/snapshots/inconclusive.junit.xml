<?xml version='1.0' encoding='utf-8'?>
<testsuites name="ragas-action" time="41.200" tests="4" failures="0" errors="0">
  <testsuite name="ragas-action" time="41.200" tests="4" failures="0" errors="0" skipped="2">
    <testcase classname="ragas-action" name="verdict">
      <skipped message="Inconclusive: context_recall dropped from 0.95 to 0.80, which could be chance.">This does not block the merge.
Largest drops. Retrieval changed in each.
  q0 (unsupported) How long do I have to return a tent?
    context_recall 1.00 → 0.00. Passage 1 is no longer retrieved, and the answer changed.
    Answer: “The tent can be returned within 14 days. The help desk answers on weekdays if you need more.”
    Reference fact not covered: “The tent can be returned within 30 days.” Judge: No passage says so.
    Unsupported claim: “The tent can be returned within 14 days.” Judge: No passage says so.
    No longer retrieved: “The tent can be returned within 30 days. Keep your receipt.”
  q5 (unsupported) How long is the warranty on a stove?
    context_recall 1.00 → 0.00. Passage 1 is no longer retrieved, and the answer changed.
    Answer: “The stove has a warranty of five years. The help desk answers on weekdays if you need more.”
    Reference fact not covered: “The stove has a warranty of two years.” Judge: No passage says so.
    Unsupported claim: “The stove has a warranty of five years.” Judge: No passage says so.
    No longer retrieved: “The stove has a warranty of two years. Keep your receipt.”
  q10 (unsupported) What does it cost to ship a backpack?
    context_recall 1.00 → 0.00. Passage 1 is no longer retrieved, and the answer changed.
    Answer: “The backpack always ships for free. The help desk answers on weekdays if you need more.”
    Reference fact not covered: “The backpack ships for $5, or free above $50.” Judge: No passage says so.
    Unsupported claim: “The backpack always ships for free.” Judge: No passage says so.
    No longer retrieved: “The backpack ships for $5, or free above $50. Keep your receipt.”
  q15 (unsupported) Can I get spare parts for a headlamp?
    context_recall 1.00 → 0.00. Passage 1 is no longer retrieved, and the answer changed.
    Answer: “The headlamp has spare parts in stores only. The help desk answers on weekdays if you need more.”
    Reference fact not covered: “The headlamp has spare parts in the online shop.” Judge: No passage says so.
    Unsupported claim: “The headlamp has spare parts in stores only.” Judge: No passage says so.
    No longer retrieved: “The headlamp has spare parts in the online shop. Keep your receipt.”</skipped>
    </testcase>
    <testcase classname="ragas-action" name="faithfulness">
      <system-out>0.90, baseline 0.97, change −0.07 (−0.18 to +0.03), limit ≥ 0.80; pass</system-out>
    </testcase>
    <testcase classname="ragas-action" name="answer_relevancy">
      <system-out>0.89, baseline 0.89, change 0.00; pass</system-out>
    </testcase>
    <testcase classname="ragas-action" name="context_recall">
      <skipped message="0.80, baseline 0.95, change −0.15 (−0.36 to +0.06); inconclusive" />
    </testcase>
  </testsuite>
</testsuites>
