"""The SQLite catalogue. Each module holds the queries for one subject, as functions of a transaction."""
