"""What `init` writes: a config and a workflow that fit the dataset and the project."""

from ragas_action.scaffold.init import Scaffold, plan_scaffold, write_scaffold

__all__ = ["Scaffold", "plan_scaffold", "write_scaffold"]
