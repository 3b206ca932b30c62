"""The parts of a derivation as its reader sees them."""
