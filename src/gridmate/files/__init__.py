"""Readers that turn workbook files into changes."""
