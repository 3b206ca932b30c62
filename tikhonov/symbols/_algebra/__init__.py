"""Polynomials in matrices of symbolic size, in index notation, with exact coefficients."""
