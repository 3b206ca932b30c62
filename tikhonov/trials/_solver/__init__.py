"""`check_solver`: a solver on trial."""
