"""An external command as an objective."""

from basinwise.evaluation.command.command import Command
from basinwise.evaluation.command.template import Flag

__all__ = ["Command", "Flag"]
