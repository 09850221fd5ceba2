"""A module per paper; its `iterate_rows(data)` yields that paper's rows of the replication table."""
