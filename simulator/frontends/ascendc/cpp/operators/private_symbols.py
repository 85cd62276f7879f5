"""Lets several instances of one kernel share a program, though their classes have the same names."""

import hashlib
import io
import struct

from elftools.elf.elffile import ELFFile

_SECTION_OFFSET = 24  # of `sh_offset` and `sh_size`, in a section's header


def with_private_symbols(data: bytes) -> bytes:
    """Returns the object file with a suffix of its own on each symbol that it defines."""
    file, result = ELFFile(io.BytesIO(data)), bytearray(data)
    symbols = next(file.iter_sections("SHT_SYMTAB"))
    names = bytearray(file.get_section(symbols["sh_link"]).data())
    suffix = f".{hashlib.sha256(data).hexdigest()[:12]}\0".encode()
    for at in range(symbols["sh_offset"], symbols["sh_offset"] + symbols["sh_size"], symbols["sh_entsize"]):
        name, _, _, section = struct.unpack_from("<IBBH", data, at)
        if name and section:
            struct.pack_into("<I", result, at, len(names))
            names += names[name : names.index(0, name)] + suffix
    header = file["e_shoff"] + symbols["sh_link"] * file["e_shentsize"]
    struct.pack_into("<QQ", result, header + _SECTION_OFFSET, len(result), len(names))
    return bytes(result + names)
