"""Text apart from workbooks: tokens, words, written numbers, phrases, a reply's marks, and escaping."""
