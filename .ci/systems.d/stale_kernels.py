"""Drop the compiled kernels that an installation has outdated: `stale_kernels.py SITE KERNELS`.

numba looks only at a kernel's own file, and not at what it inlines from those that it imports.
"""

import ast
import functools
import hashlib
import json
import sys
from pathlib import Path

site, kernels = map(Path, sys.argv[1:])


@functools.cache
def imports_of(source):
    names = [
        name
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("sideman")
        for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
    ]
    return {path for name in names if (path := site / f"{name.replace('.', '/')}.py").exists()}


def digest(source):
    reached = {source}
    while more := set().union(*map(imports_of, reached)) - reached:
        reached |= more
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(reached))).hexdigest()


kernels.mkdir(exist_ok=True)
record = kernels / "digests.json"
before = json.loads(record.read_text()) if record.exists() else {}
now = {str(source): digest(source) for source in site.glob("sideman/models/**/*.py")}
for source in map(Path, before):
    if before[str(source)] != now.get(str(source)):
        for compiled in kernels.glob(f"{source.parent.name}_*/{source.stem}.*"):
            compiled.unlink()
record.write_text(json.dumps(now))
