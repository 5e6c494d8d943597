import os
import subprocess
import sys

import pytest

from sideman.models.rnn.kernels.tiles import sums_in_registers


@pytest.mark.parametrize(
    ("triple", "features", "register_floats"),
    [
        ("x86_64-unknown-linux-gnu", "+avx,+avx2,+avx512f", 32 * 16),
        ("x86_64-pc-windows-msvc", "+avx,+avx2,-avx512f", 16 * 8),
        ("x86_64-unknown-linux-gnu", "+sse4.2,-avx", 16 * 4),
        ("aarch64-unknown-linux-gnu", "+neon", 32 * 4),
        ("arm64-apple-darwin24.0.0", "", 32 * 4),
    ],
)
def test_a_tiles_sums_fill_most_registers_and_leave_two_for_operands(
    triple, features, register_floats
):
    vectors = register_floats // 16
    assert vectors / 2 <= sums_in_registers(triple, features) <= vectors - 2


def test_the_gradient_is_right_with_the_tiles_of_a_smaller_processor():
    script = """
import numpy as np
from sideman.models.rnn.kernels.tiles import MAX_HEIGHT
from tests.models.rnn.test_network import EVERY_KIND, assert_gradient_matches_finite_differences
assert MAX_HEIGHT < 8
assert_gradient_matches_finite_differences(EVERY_KIND, np.random.default_rng(0), 9, 16)
"""
    oldest = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", script], env=oldest, check=True)
