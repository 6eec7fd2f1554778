"""Uploaded PDF, Word and text files."""
