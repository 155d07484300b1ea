"""The team's own metric."""

import re


def cites(row):
    if re.search(r"\[\d+\]", row["response"]):
        return True
    return {"score": False, "reason": "The answer cites no source."}
