"""The application's own model calls."""

from ragas_action.config.target import TargetSettings


def replay_hint(settings: TargetSettings, *, changed: int, total: int) -> str | None:
    """`changed` of the `total` paired rows have the baseline's passages and another response."""
    if (
        settings.replay is not False
        or not (settings.python or settings.command)
        or changed < max(2, total / 5)
    ):
        return None
    return (
        f"{changed:,} of {total:,} answers were worded differently from the same passages. "
        "With `target.replay: true`, a row with unchanged model requests is free and adds no noise."
    )
