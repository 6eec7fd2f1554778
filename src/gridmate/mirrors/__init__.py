"""Live mirrors: they accept edits, catch up with other nodes, write checkpoints and are evicted."""
