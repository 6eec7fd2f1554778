"""Read-only SQL over a workbook's tables, in a sealed DuckDB that lives in a worker process."""

from gridmate.analysis.query.answers import Answer, forget_tables, query
from gridmate.analysis.query.catalog import Catalog

__all__ = ["Answer", "Catalog", "forget_tables", "query"]
