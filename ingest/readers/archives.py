"""Zipped formats: DOCX, XLSX, NPZ and CrossTask's release."""

import zlib
from collections.abc import Iterable
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipInfo

from core.errors import BadInputError
from core.limits import check_size

# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for an unknown version.
DAMAGED = (BadZipFile, zlib.error, EOFError, RuntimeError)


def check_members(members: Iterable[ZipInfo], most_bytes: int) -> None:
    """zipfile stops at a member's stated size, but unpacks a block of bzip2 or LZMA whole."""
    members = list(members)
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise BadInputError("It is packed with a method other than zip's usual one. Save it again.")
    check_size(sum(member.file_size for member in members), most_bytes, "Unpacked, it")
