"""CSV sheets of trials, written for spreadsheets and read back from them."""

from basinwise.cli.sheets.reading import Sheet
from basinwise.cli.sheets.recording import record_sheet
from basinwise.cli.sheets.writing import write_settings, write_trials

__all__ = ["Sheet", "record_sheet", "write_settings", "write_trials"]
