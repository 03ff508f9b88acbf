"""Editing an .xlsx file in place. openpyxl would write it anew, without what it does not know."""
