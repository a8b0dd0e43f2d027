"""A strict reader of DCM maps and curves."""

import re

import numpy as np


def read_dcm(text):
    """{label: {"x", "y", "values" ([y][x]), "EINHEIT_X", …}}"""
    assert text.isascii()
    first, *lines = [line.split() for line in text.splitlines() if line and not line.startswith("*")]
    assert first == ["KONSERVIERUNG_FORMAT", "2.0"]
    blocks, block = {}, None
    for keyword, *words in lines:
        if keyword in ("KENNFELD", "KENNLINIE"):
            assert block is None and re.fullmatch(r"[A-Za-z_][][\w.]*", words[0]) and words[0] not in blocks
            block = blocks[words[0]] = {"ST/X": [], "ST/Y": [], "WERT": []}
            shape = [int(size) for size in reversed(words[1:])]
        elif keyword == "END":
            block.update(x=block["ST/X"], y=block["ST/Y"], values=np.reshape(block["WERT"], shape))
            assert [len(axis) for axis in (block["y"], block["x"]) if axis] == shape
            block = None
        elif keyword in ("ST/X", "ST/Y", "WERT"):
            assert 1 <= len(words) <= 6
            block[keyword] += map(float, words)
        else:
            assert keyword in ("LANGNAME", "EINHEIT_X", "EINHEIT_Y", "EINHEIT_W")
            block[keyword] = " ".join(words).strip('"')
    assert block is None
    return blocks
