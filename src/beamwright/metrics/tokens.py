"""The tokens that published scores are counted on. They belong to the metrics and never follow the models' own."""

import unicodedata

import regex
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

# The dandas, CJK punctuation and each character of a script without spaces, none of which the English tools know.
_STANDS_ALONE = regex.compile(
    r"([।॥、。，！？\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*)"
)
_TREEBANK_TOKEN = regex.compile(
    r"""
    \w+?(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b | \bcan(?=not\b)      # clitics
    | \d+(?:[.,:]\d+)+(?:-\w+)*                                         # 1,200.50
    | \p{L}\w*(?:\.\p{L}\w*)+                                           # example.org
    | \w+(?:[-/]\w+)*                                                   # family-friendly, 5/5
    | [^\w\s.,;:?!'"`‘“”…–—|।॥、。，！？-]                                 # £, %, brackets
    """,
    regex.VERBOSE,
)
_mteval = Tokenizer13a()


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _spaced(text: str) -> str:
    return text.lower() if text.isascii() else _STANDS_ALONE.sub(r" \1 ", composed(text).lower())


def mteval_tokens(text: str) -> list[str]:
    """Lower-cased mteval-v13a tokens, for BLEU and NIST."""
    return _mteval(_spaced(text)).split()


def treebank_tokens(text: str) -> list[str]:
    """Lower-cased tokens after the Penn Treebank's, without punctuation, for ROUGE-L, CIDEr and METEOR."""
    return _TREEBANK_TOKEN.findall(_spaced(text).replace("’", "'"))
