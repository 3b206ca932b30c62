"""From the Lagrangian to the dual, in symbols."""
