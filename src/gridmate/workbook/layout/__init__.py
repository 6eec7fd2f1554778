"""How a sheet reads to a person: labels, headers, sections, periods and tables."""
