"""Which cells read which, held over rectangles of equal formulas."""
