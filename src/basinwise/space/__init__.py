"""Variables, and the only code that encodes, decodes, rounds or checks a point."""

from basinwise.space.axes import Array
from basinwise.space.constraints import Constraint
from basinwise.space.space import Space, Variables
from basinwise.space.variables import Bool, Choice, Float, Int, Variable

__all__ = ["Array", "Bool", "Choice", "Constraint", "Float", "Int", "Space", "Variable", "Variables"]
