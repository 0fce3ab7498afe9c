"""The layout of a Zstandard frame (RFC 8878, section 3.1.1)."""

from pathlib import Path

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def _is_whole_frame(path: Path) -> bool:
    """Whether a Zstandard frame's blocks end where its file does. Reads their headers only."""
    with path.open("rb", buffering=0) as file:
        start = file.read(5)
        if len(start) < 5 or not start.startswith(_ZSTD_MAGIC):
            return False
        flags = start[4]
        is_one_segment = flags & 0x20
        window_bytes = 0 if is_one_segment else 1
        dictionary_bytes = (0, 1, 2, 4)[flags & 3]
        size_bytes = (1 if is_one_segment else 0, 2, 4, 8)[flags >> 6]
        checksum_bytes = 4 if flags & 4 else 0
        file.seek(5 + window_bytes + dictionary_bytes + size_bytes)
        while len(header := file.read(3)) == 3:
            block = int.from_bytes(header, "little")
            is_one_repeated_byte = block >> 1 & 3 == 1
            end = file.seek(1 if is_one_repeated_byte else block >> 3, 1)
            if block & 1:  # the last block
                return end + checksum_bytes == path.stat().st_size
    return False
