"""From a file as it was saved to something that DuckDB can select from."""
