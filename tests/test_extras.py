"""Without an extra, a command that needs it names it."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("extra", "module", "arguments"),
    [
        ("plot", "matplotlib", ["reproduce", "e2e", "--quick"]),
        ("xlsx", "openpyxl", ["generate", "name[Aromi], food[Thai]", "-o", "out.xlsx"]),
        ("parquet", "pyarrow", ["generate", "name[Aromi], food[Thai]", "-o", "out.parquet"]),
        ("serve", "fastapi", ["serve", "--port", "0"]),
        ("ray", "ray", ["generate", "name[Aromi], food[Thai]", "--ray"]),
        ("hf", "lemminflect", ["draft", "table.csv", "-o", "book.toml"]),
        ("hf", "transformers", ["generate", "--model", "some/model", "--prompts", "Hello"]),
    ],
)
def test_a_missing_extra_is_named(tmp_path, extra, module, arguments):
    code = f"import sys; sys.modules[{module!r}] = None; from beamwright.cli import main; main()"
    ran = subprocess.run([sys.executable, "-c", code, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 2 and f"its '{extra}' extra" in ran.stderr and "Traceback" not in ran.stderr
