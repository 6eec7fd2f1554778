"""Exact answers about a workbook: audit, SQL queries, comparison reports, and all that recalculates."""
