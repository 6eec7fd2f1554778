"""Read-only SQL over a workbook's tables, in a sealed DuckDB that lives in a worker process."""

from gridmate.analysis.query.answers import Answer, query
from gridmate.analysis.query.catalog import Catalog

__all__ = ["Answer", "Catalog", "query"]
