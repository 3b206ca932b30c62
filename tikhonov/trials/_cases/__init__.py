"""What a builder or a solver is tried on: instances of the SVM, or data that were declared."""
