"""The sample model: three statements and a DCF for a fictional company. `scripts/make_sample.py` writes it."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("larkspur.xlsx")
