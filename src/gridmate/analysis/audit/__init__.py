"""Finds the slips that are worth an analyst's minute. It needs no model."""
