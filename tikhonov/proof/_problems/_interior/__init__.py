"""Points strictly inside the cones, as near the optimum as is asked. None of it is trusted."""
