"""`check_formulation`: a builder's optimal value against the one that it should have."""
