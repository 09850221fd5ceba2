import subprocess
import sys

import pytest

HEADER = "from learnersim.jit import compile_kernel\n"
CALLEE = HEADER + "@compile_kernel\ndef get_value():\n    return {}\n"
CALLER = (
    HEADER + "from kernels.callee import get_value\nfrom kernels.constants import OFFSET\n"
    "@compile_kernel\ndef add_offset():\n    return get_value() + OFFSET\n"
)
SCRIPT = "from kernels.caller import add_offset as f; print(f(), len(f.stats.cache_hits))"


@pytest.fixture
def run_kernel(tmp_path):
    package = tmp_path / "kernels"
    package.mkdir()
    (package / "caller.py").write_text(CALLER)

    def run_with_sources(value, offset):
        (package / "callee.py").write_text(CALLEE.format(value))
        (package / "constants.py").write_text(f"OFFSET = {offset}\n")
        output = subprocess.check_output([sys.executable, "-B", "-c", SCRIPT], cwd=tmp_path)
        return tuple(map(int, output.split()))

    return run_with_sources


def test_the_cache_is_invalidated_by_a_callee_or_a_constant_in_another_file(run_kernel):
    assert run_kernel(1, 10) == (11, 0)
    assert run_kernel(1, 10) == (11, 1)
    assert run_kernel(2, 10) == (12, 0)
    assert run_kernel(2, 20) == (22, 0)
