"""Asks the user's application for its answers: a command, a service, a function or a file."""

from ragas_action.target.application import Application, check_target, open_application, replay_hint
from ragas_action.target.own_files import own_files
from ragas_action.target.reply import Reply

__all__ = ["Application", "Reply", "check_target", "open_application", "own_files", "replay_hint"]
