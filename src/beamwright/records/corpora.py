"""Public corpora by name: found in $BEAMWRIGHT_DATA, or else downloaded from their publishers and cached."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from beamwright.errors import InputError
from beamwright.records.read import read_rows
from beamwright.records.record import Row

SPLITS = ("train", "valid", "test")

# For each split, a file or the folder of its files.
_FILES = {
    "e2e": ("e2e/trainset.csv", "e2e/devset.csv", "e2e/testset_w_refs.csv"),
    "webnlg": ("webnlg2017/train/", "webnlg2017/dev/", "webnlg2017/test/testdata_with_lex.xml"),
    **{
        f"rnnlg-{domain}": tuple(f"rnnlg/{domain}/{split}.json" for split in SPLITS)
        for domain in ("restaurant", "hotel", "laptop", "tv")
    },
    "hindi": tuple(f"hindi/{split}.json" for split in SPLITS),
}
CORPORA = tuple(_FILES)

_HOST = "https://raw.githubusercontent.com"
_RNNLG = "shawnwun/RNNLG/61ac6fd1304c9dcf29ea894452e685652718f6f8"
_HINDI = "skmalviya/RNNLG/82722041a0386dfb9efba7eafb0ca8b9d6ef979e"
# The start of a path here, and what stands for it at the publisher. The first match counts.
_PUBLISHED = {
    "e2e/": "tuetschek/e2e-dataset/ab0d967dd5729ce455ef14ba9ffafc456a335264/",
    "webnlg2017/": "fuzihaofzh/webnlg-dataset/1c777e22cc3f3f8c50ecd791c72756a53663cea8/webnlg_challenge_2017/",
    "rnnlg/resource/mapping.pair": f"{_RNNLG}/utils/nlp/mapping.pair",
    "rnnlg/resource/": f"{_RNNLG}/resource/",
    "rnnlg/": f"{_RNNLG}/data/original/",
    "hindi/resource/": f"{_HINDI}/resource/",
    "hindi/": f"{_HINDI}/data/original/restaurant/",
}
_WEBNLG_UNSEEN = frozenset({"Artist", "Athlete", "CelestialBody", "MeanOfTransportation", "Politician"})


def load_rows(
    source: str | Path,
    split: str = "train",
    text_column: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Row]:
    """The rows of a path, or of a corpus named as `e2e` or `e2e:test`. A user's own data of that name comes first."""
    name, _, named_split = str(source).partition(":")
    if name in CORPORA and not Path(source).is_file() and not any(Path(source).rglob("*.xml")):
        return corpus_rows(name, named_split or split, text_column)
    if str(source) != "-" and not Path(source).suffix and not os.path.exists(source):  # noqa: PTH110 (never raises)
        raise InputError(f"{source} is neither a file nor a corpus ({', '.join(CORPORA)})")
    return list(read_rows(source, text_column, sheet=sheet, encoding=encoding))


def corpus_rows(name: str, split: str, text_column: str | None = None) -> list[Row]:
    """One split of a corpus, with its references. WebNLG's rows say whether training has their category."""
    if name not in CORPORA:
        raise InputError(f"there is no corpus '{name}': choose from {', '.join(CORPORA)}")
    if split not in SPLITS:
        raise InputError(f"{name} has no split '{split}': choose from {', '.join(SPLITS)}")
    files = [file for file in _checksums() if file.startswith(_FILES[name][SPLITS.index(split)])]
    rows = [row for file in files for row in read_rows(corpus_file(file), text_column)]
    if name == "webnlg":
        return [replace(r, columns={**r.columns, "seen": r.columns["category"] not in _WEBNLG_UNSEEN}) for r in rows]
    return rows


def corpus_file(relative_path: str) -> Path:
    """A corpus file on this machine, such as "rnnlg/resource/detect.pair"."""
    if (folder := os.environ.get("BEAMWRIGHT_DATA")) and (local := Path(folder, relative_path)).is_file():
        return local
    if relative_path not in _checksums():
        raise InputError(f"{relative_path} is not in $BEAMWRIGHT_DATA, and is not a corpus file to download")
    import pooch

    start = next(start for start in _PUBLISHED if relative_path.startswith(start))
    url = f"{_HOST}/{_PUBLISHED[start]}{relative_path.removeprefix(start)}"
    path = PurePosixPath(relative_path)
    cache_folder = Path(os.environ.get("BEAMWRIGHT_CACHE") or pooch.os_cache("beamwright"), path.parent)
    try:
        return Path(pooch.retrieve(url, f"sha256:{_checksums()[relative_path]}", path.name, cache_folder))
    except OSError as error:
        cause = type(error).__name__
    except ValueError:
        cause = "its checksum is wrong"
    raise InputError(f"cannot download {url} ({cause}): put a copy at $BEAMWRIGHT_DATA/{relative_path}")


@cache
def _checksums() -> dict[str, str]:
    lines = Path(__file__).with_name("corpora.sha256").read_text(encoding="utf-8").splitlines()
    return {path: checksum for checksum, path in map(str.split, lines)}
