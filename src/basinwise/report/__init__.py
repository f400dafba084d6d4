"""One account of a study, shown as a page, in a terminal or in a notebook."""

from basinwise.report.report import Report, notebook_html

__all__ = ["Report", "notebook_html"]
