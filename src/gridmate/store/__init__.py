"""SQL, which is the record, and the cache, which holds only what can be rebuilt."""
