"""The docs' examples, run as they stand."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def test_the_tutorial(command, examples, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)
    printed = []
    [edit] = blocks("docs/tutorial.md", "diff")
    old, new = ("".join(line[1:] for line in edit.splitlines(True) if line[0] != sign) for sign in "+-")
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        status, out, err = command(*shlex.split(line.removesuffix(" || true"))[1:])
        assert status == line.endswith("|| true"), err
        printed.append(out + err)
        if line.startswith("beamwright phrases"):
            book = tmp_path / "products.toml"
            book.write_text(book.read_text("utf-8").replace(old, new), "utf-8")
    for shown in blocks("docs/tutorial.md", "text"):
        assert shown in "".join(printed)
    first, second, third = printed[1].splitlines()
    assert all(part in first for part in ("Zephyr Air", "amber", "1750", "£44.90", "three")) and " a amber" not in first
    assert "Ōkami (2nd gen), an ice-cream maker" in second or "Ōkami (2nd gen) is an ice-cream maker" in second
    assert "Thistle & Co. No. 5" in third and "cord" not in third
    assert not re.search("Northwick|Kowa|Brindle|P200", printed[1])
    exec(blocks("docs/tutorial.md", "python")[0], names := {})
    assert "Zephyr Go" in names["result"].text and names["result"].faithful


def test_write_your_own():
    names = {}
    for block in blocks("docs/extending.md", "python"):
        exec(block, names)
    assert len(names["short"].text) <= len(names["generator"].generate([names["record"]])[0].text)
    assert names["careful"].faithful and ". " not in names["careful"].text
    assert names["literal"].faithful and "riverside" in names["literal"].text
    assert names["best"].text == "ab."
