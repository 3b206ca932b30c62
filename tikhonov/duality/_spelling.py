"""Names, numbers and operations, each spelled in plain text and in LaTeX."""

import re
import unicodedata
from fractions import Fraction

from tikhonov._errors import plain

GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items() if letter in "γδθλξπσφψω"}
COMMANDS = {letter: rf"\{name} " for name, letter in GREEK.items()} | {"ε": r"\varepsilon "}
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
TEX_SPECIALS = {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", " ": r"\ ", "′": "'"}
TEX_SPECIALS |= {"×": r"\times "}

# In text, and in LaTeX.
FORMS = {
    "group": ("({})", r"\left({}\right)"),
    "transpose": ("{}ᵀ", r"{{{}}}^\top"),
    "square": ("{}²", "{{{}}}^2"),
    "power": ("{}^{}", "{{{}}}^{{{}}}"),
    "hadamard": ("{}∘{}", r"{} \circ {}"),
    "quotient": ("{}/{}", "{}/{}"),
    "entry": ("{}ᵢ", "{{{}}}_i"),
    "sum": ("Σ {}", r"\sum {}"),
    "pairing": ("⟨{}, {}⟩", r"\langle {}, {} \rangle"),
    "norm": ("‖{}‖{}", r"\lVert {} \rVert{}"),
    "abs": ("|{}|", r"\lvert {} \rvert"),
    "pos": ("({})₊", r"\left({}\right)_+"),
    "call": ("{}({})", r"\operatorname{{{}}}\left({}\right)"),
    "index": ("{}[{}]", "{}[{}]"),
    "ones": ("𝟏", r"\mathbf{{1}}"),
    "minus": ("−", "-"),
    "≤": ("≤", r"\le"),
    "≥": ("≥", r"\ge"),
    "=": ("=", "="),
    "psd": ("{} ⪰ 0", r"{} \succeq 0"),
    "in": ("{} ∈ {}", r"{} \in {}"),
    "cone": ("𝒦_{}", r"\mathcal{{K}}_{{\mathrm{{{}}}}}"),
    "dual cone": ("𝒦*", r"\mathcal{{K}}^*"),
    "subgradient": ("{} ∈ ∂[{}]  at {}", r"{} \in \partial \left[{}\right] \text{{ at }} {}"),
}


def symbol(name: str, *, latex: bool = False) -> str:
    """A Greek name is its letter, and digits at the end are a subscript."""
    match = re.fullmatch(r"(.+?)(?:_?([0-9]+))?('*)", name, re.S)
    stem, digits, primes = match.groups("") if match else ("?", "", "")
    stem = plain(GREEK.get(stem, stem)).replace("\n", " ")
    if not latex:
        return stem + digits.translate(SUBSCRIPTS) + "′" * len(primes)
    letters = "".join(map(in_tex, stem))
    letters = letters.rstrip() if len(stem) == 1 and stem != " " else rf"\mathit{{{letters}}}"
    return letters + f"_{{{digits}}}" * bool(digits) + primes


def in_tex(character: str) -> str:
    if character in COMMANDS or character in TEX_SPECIALS:
        return (COMMANDS | TEX_SPECIALS)[character]
    if character in "₀₁₂₃₄₅₆₇₈₉":
        return f"{{}}_{unicodedata.digit(character)}"
    if character in "#$%&_{}":
        return "\\" + character
    return unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode() or "?"


def fraction(number: float) -> tuple[str, str]:
    """Above and below the line. A short decimal stays one."""
    ratio = Fraction(number).limit_denominator(10_000)
    is_ratio = abs(ratio - Fraction(number)) <= 1e-15 * number and ratio.numerator < 10_000
    if is_ratio and (number in (0.5, 0.25) or float(f"{number:.4g}") != number):
        return str(ratio.numerator), str(ratio.denominator)
    return f"{number:.10g}", "1"
