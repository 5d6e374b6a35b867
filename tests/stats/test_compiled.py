import os
import subprocess
import sys

import pytest

CALLEE = "from prognosig_training.stats.compiled import kernel\n@kernel\ndef inner(x):\n    return x + {}\n"
CALLER = "from callee import inner, kernel\n@kernel\ndef outer(x):\n    return 2 * inner(x)\n"


@pytest.mark.slow
@pytest.mark.parametrize("writable", ["cache", "store", None])
def test_kernels_are_cached_outside_the_install_and_follow_their_callees(tmp_path, writable):
    # A file in a folder's place stops root too, which permissions would not.
    for name in {"cache", "store", "__pycache__"} - {writable}:
        (tmp_path / name).touch()
    (tmp_path / "caller.py").write_text(CALLER)
    places = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PROGNOSIG_HOME": str(tmp_path / "store")}

    def run(added):
        (tmp_path / "callee.py").write_text(CALLEE.format(added))
        code = "from caller import outer; print(outer(1), sum(outer.stats.cache_hits.values()))"
        environment = os.environ | places | {"NUMBA_CACHE_DIR": "", "HOME": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["4", "0"], ["4", "1" if writable else "0"], ["6", "0"]]
