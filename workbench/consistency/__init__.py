"""How well observers predict each other."""
