"""Turns the head's test and the base's test into one plan. A change cannot weaken its own test.

To follow a pull request that edits its test, read in this order:

- `base` brings back the rows, metrics, judge and target that the change takes away or redefines.
- `align` finds the baseline's row and metric that each of the head's continues.
- `effective` makes the plan, in which the stricter of each rule holds. `plan` has its types.
- `expectations` says what the answer to an edited row is held to.
- `marks` marks the rows whose source the change edits, and those that its commits accept.
- `changes` lists the edits for the report.
"""
