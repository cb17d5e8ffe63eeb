import os
import subprocess
import sys

HELPER = "from seal.jit import kernel\n\n@kernel\ndef helper():\n    return {}\n"
CALLER = """
from seal.jit import kernel
from loops.helper import helper

@kernel
def caller():
    return helper()

print(caller(), len(caller.stats.cache_hits))
"""


def test_a_kernel_is_cached_until_a_helper_in_another_file_is_edited(tmp_path):
    (package := tmp_path / "loops").mkdir()
    (package / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}

    def run():
        command = [sys.executable, "-c", "import loops.caller"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (package / "helper.py").write_text(HELPER.format(1))
    assert [run(), run()] == [["1", "0"], ["1", "1"]]
    (package / "helper.py").write_text(HELPER.format(2))
    assert run() == ["2", "0"]
