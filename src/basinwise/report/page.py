"""The report as HTML. Everything that fills a template is escaped."""

import base64
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader

    environment = Environment(
        loader=PackageLoader("basinwise.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["image"] = _image
    return environment


def _image(figure: Any) -> str:
    """As an image, a plot can neither run anything nor clash with the ids of another."""
    return "data:image/svg+xml;base64," + base64.b64encode(figure.svg().encode()).decode()
