"""Chooses and writes what the model is told about a workbook. No I/O."""
