"""One turn: its prompt, the tool loop, proposals and citations."""
