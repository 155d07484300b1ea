"""Asks the user's application for its answers: a command, a service, a function or a file."""

from ragas_action.target.application import Application, open_application
from ragas_action.target.reply import Reply
from ragas_action.target.run import ask, check_target

__all__ = ["Application", "Reply", "ask", "check_target", "open_application"]
