"""How often a short table in a Windows code page is read rightly, refused or garbled.

    pip install babel; python benchmarks/code_pages.py

Each table has English column names, and a few names of countries and languages from Unicode's CLDR.
"""

import random
import tempfile
from collections import Counter
from pathlib import Path

from babel import Locale

from beamwright import InputError
from beamwright.progress import console
from beamwright.records import read_rows

GROUPS = {
    "Western": dict.fromkeys(["fr", "de", "es", "pt", "sv", "da", "it", "fi", "nl"], "cp1252"),
    "Cyrillic": dict.fromkeys(["ru", "uk", "bg", "sr"], "cp1251"),
    "Japanese": {"ja": "cp932"},
    "Other": {"pl": "cp1250", "cs": "cp1250", "hu": "cp1250", "el": "cp1253", "tr": "cp1254", "he": "cp1255"}
    | {"ar": "cp1256", "lt": "cp1257", "zh": "gbk", "zh_Hant": "big5", "ko": "cp949"},
}
TABLES = 200


def names_in(language, encoding):
    locale = Locale.parse(language)
    names = [name for name in (*locale.territories.values(), *locale.languages.values()) if "," not in name]
    return [name for name in names if not name.isascii() and name.encode(encoding, "replace").decode(encoding) == name]


def outcome(path, names, encoding):
    path.write_bytes(("name,type,power\r\n" + "".join(f"{name},kettle,900\r\n" for name in names)).encode(encoding))
    try:
        return "right" if [row.columns["name"] for row in read_rows(path)] == names else "garbled"
    except InputError:
        return "refused"


def main():
    draw, console.quiet = random.Random(1), True
    with tempfile.TemporaryDirectory() as folder:
        for group, encodings in GROUPS.items():
            pools = [(names_in(*pair), pair[1]) for pair in encodings.items()]
            for size in (1, 3, 10):
                drawn = [(draw.sample(pool, size), encoding) for pool, encoding in draw.choices(pools, k=TABLES)]
                counts = Counter(outcome(Path(folder, "t.csv"), *table) for table in drawn)
                print(f"{group}, {size} rows:", *(f"{counts[way]} {way}" for way in ("right", "refused", "garbled")))


if __name__ == "__main__":
    main()
