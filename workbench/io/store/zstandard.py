"""Tell whether a Zstandard file is complete, without decompressing it.

A frame is a header, then blocks that each start with their size, then an optional checksum.
"""

import os
from pathlib import Path

_MAGIC = b"\x28\xb5\x2f\xfd"
_START_BYTES = len(_MAGIC) + 1  # then a byte of flags
_BLOCK_HEADER_BYTES = 3
_REPEATED_BYTE = 1  # the type of block that holds one byte, and whose size says how often it comes


def is_whole_frame(path: Path) -> bool:
    """Whether a frame's blocks end where its file does. Reads their headers only."""
    with path.open("rb", buffering=0) as file:
        start = file.read(_START_BYTES)
        if len(start) < _START_BYTES or not start.startswith(_MAGIC):
            return False
        flags = start[-1]
        checksum_bytes = 4 if flags & 0b100 else 0
        file.seek(_rest_of_header(flags), os.SEEK_CUR)
        while len(header := file.read(_BLOCK_HEADER_BYTES)) == _BLOCK_HEADER_BYTES:
            bits = int.from_bytes(header, "little")
            is_last = bits & 1
            block_type = (bits >> 1) & 0b11
            size = 1 if block_type == _REPEATED_BYTE else bits >> 3
            end = file.seek(size, os.SEEK_CUR)
            if is_last:
                return end + checksum_bytes == path.stat().st_size
    return False


def _rest_of_header(flags: int) -> int:
    """The bytes of the optional fields that follow the flags."""
    is_one_segment = flags & 0b10_0000
    window_bytes = 0 if is_one_segment else 1
    dictionary_bytes = (0, 1, 2, 4)[flags & 0b11]
    size_bytes = (1 if is_one_segment else 0, 2, 4, 8)[flags >> 6]
    return window_bytes + dictionary_bytes + size_bytes
