"""Readers that turn workbook and CSV files into changes, and the editing of a file."""
