"""From index notation to matrices, and from those to text, LaTeX and Python."""
