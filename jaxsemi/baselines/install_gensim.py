"""`python -m jaxsemi.baselines.install_gensim` builds gensim, given pip and a C++ compiler.

PyPI has no wheel of it past Python 3.13, and its source holds C from a Cython that is too old.
Once it has a wheel for 3.15, delete this script and raise `.python-version`.
"""

import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"


def pip(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "pip", *arguments]
    if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
        sys.exit(f"{done.stderr}\ngensim was not built. That needs pip and a C++ compiler.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        pip("download", "--no-deps", "--no-binary=gensim", "--dest", folder, f"gensim=={VERSION}")
        with tarfile.open(Path(folder, f"gensim-{VERSION}.tar.gz")) as archive:
            kept = [file for file in archive if not file.name.endswith((".c", ".cpp"))]
            archive.extractall(folder, kept)
        source = Path(folder, f"gensim-{VERSION}")
        # The package lacks this file. gensim imports the two names, and we never call them.
        (source / "gensim/similarities/fastss.pyx").write_text("FastSS = editdist = None\n")
        pip("install", source)
    print(f"Installed gensim {VERSION}.")
