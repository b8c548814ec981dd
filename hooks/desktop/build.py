"""Build the Claude Desktop bundle: python hooks/desktop/build.py [OUTPUT]"""

import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parents[2]


def build(output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    sources = [path for path in sorted(ROOT.glob("gitstate/**/*")) if path.is_file() and path.suffix != ".pyc"]
    with ZipFile(output, "w", ZIP_DEFLATED) as bundle:
        bundle.write(Path(__file__).with_name("manifest.json"), "manifest.json")
        for path in (*(ROOT / name for name in ("pyproject.toml", "README.md", "LICENSE")), *sources):
            bundle.write(path, path.relative_to(ROOT))
    print(f"Wrote {output}")


if __name__ == "__main__":
    build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist/gitstate.mcpb")
