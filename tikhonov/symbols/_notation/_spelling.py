"""A name in plain text, in LaTeX and in Python."""

import keyword
import re
import unicodedata
from typing import NamedTuple

from tikhonov._errors import plain

GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items() if letter in "γδθλξπφψω"}
GREEK |= {"Sigma": "𝚺"}  # bold, as Σ is a sum
_COMMANDS = {letter: rf"\{name} " for name, letter in GREEK.items()} | {"ε": r"\varepsilon "}
_COMMANDS |= {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", " ": r"\ ", "ℒ": r"\mathcal{L}"}
_WORDS = {letter: name for name, letter in GREEK.items()} | {"*": "_star", "λ": "lam"}
GREEK |= {"lam": "λ", "lambd": "λ", "lmbda": "λ", "eps": "ε", "varepsilon": "ε"}

_LOWERED = dict(zip("0123456789aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_MARKS = {"star": "*", "*": "*", "ast": "*", "plus": "⁺", "+": "⁺", "minus": "⁻", "-": "⁻"}
_MARKS |= {"prime": "′", "'": "′"}
_TEX_MARKS = {"*": "*", "⁺": "+", "⁻": "-", "′": r"\prime "}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}


class Spelling(NamedTuple):
    text: str
    latex: str  # without its subscript, so that an index can join that
    subscript: str  # in LaTeX
    is_word: bool  # and so needs a dot beside another name


def spelled(name: str) -> Spelling:
    """As in alpha, C_u, x1, alpha_star, xi^* and w_hat."""
    stem, *rest = re.split(r"[_^]|(?=['*])|(?<=[^\W\d_])(?=\d+(?:$|[_^'*]))", plain(name))
    rest = [part.strip("{}") for part in rest if part]
    if not stem or len(name.splitlines()) > 1:
        stem, rest = " ".join(plain(name).split()) or "?", []
    stem = GREEK.get(stem.removeprefix("\\"), stem)
    marks = "".join(_MARKS[part] for part in rest if part in _MARKS)
    accents = [part for part in rest if part in _ACCENTS and len(stem) == 1]
    below = [GREEK.get(part, part) for part in rest if part not in _MARKS and part not in accents]

    latex = _in_math(stem, r"\mathit")
    for accent in accents:
        latex = rf"\{accent}{{{latex}}}"
    if marks:
        latex += f"^{{{''.join(map(_TEX_MARKS.__getitem__, marks))}}}"
    low = lowered(",".join(below))
    text = stem + "".join(map(_ACCENTS.__getitem__, accents)) + low + marks
    subscript = ",".join(_in_math(part, r"\mathrm") for part in below)
    return Spelling(text, latex, subscript, len(stem) > 1 or low.startswith("_"))


def lowered(text: str) -> str:
    """As a subscript. Unicode has only some."""
    if all(character in _LOWERED for character in text):
        return "".join(map(_LOWERED.__getitem__, text))
    return f"_{text}" if text.isalnum() else f"_{{{text}}}"


def identifier(name: str) -> str:
    words = "".join(_WORDS.get(character, character) for character in name)
    word = re.sub(r"\W+", "_", words.replace("'", "_prime"), flags=re.A).strip("_")
    word = {"lambda": "lam"}.get(word, word)
    return word if word.isidentifier() and not keyword.iskeyword(word) else f"v_{word}"


def in_tex(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character in "#$%&_{}":
        return "\\" + character
    return unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode() or "?"


def _in_math(word: str, font: str) -> str:
    letters = "".join(map(in_tex, word))
    return letters if len(word) == 1 or word.isdigit() else rf"{font}{{{letters}}}"
