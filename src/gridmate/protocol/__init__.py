"""What travels between clients and the hub. The JSON Schema and the add-in's types are generated from it."""
