"""A workbook as immutable data, the changes that lead from one version to the next, and what it means. No I/O."""
