"""Exact answers about one version of a workbook: audit, SQL queries and what-if."""
