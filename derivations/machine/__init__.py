"""What the checks are written with. Nothing in here knows the derivation."""
