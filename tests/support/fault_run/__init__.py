"""Drives two nodes and many clients through seeded faults, and holds what is stored to what the clients were told."""
