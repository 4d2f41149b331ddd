"""One reader for each format. Each gives batches of records, and rejects bad lines."""
