"""Reads a skill that a user sends: a zip of its folder, or its SKILL.md with the files beside it."""

import stat
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from gridmate.files.decoding import ZIP_FAULTS, kind_of
from gridmate.skills.skill import (
    MAIN_FILE,
    MAX_FILE_BYTES,
    MAX_FILES,
    Skill,
    Unread,
    fault,
    is_hidden,
    read_skill,
    too_many_files,
)

MAX_ZIP_BYTES = 10_000_000


def read_upload(files: list[tuple[str, IO[bytes]]]) -> Skill:
    """Takes each file with its name. A lone one may have any name, since browsers number their downloads."""
    if len(files) == 1:
        name, file = files[0]
        if kind_of(file) == "zip":
            return _read_zip(name, file)
        return read_skill({MAIN_FILE: file.read(MAX_FILE_BYTES + 1)}, name)
    names = [name for name, _ in files]
    _check_one_skill("What you chose", names.count(MAIN_FILE))
    return read_skill({name: file.read(MAX_FILE_BYTES + 1) for name, file in files if not is_hidden(name)}, MAIN_FILE)


def _read_zip(name: str, file: IO[bytes]) -> Skill:
    if file.seek(0, 2) > MAX_ZIP_BYTES:
        raise fault(name, f"has more than {MAX_ZIP_BYTES:,} bytes. Leave out what is not text")
    try:
        with ZipFile(file) as archive:
            members = _members(archive)
            folder = _skill_folder(name, members)
            inside = {path.removeprefix(folder): one for path, one in members.items() if path.startswith(folder)}
            if len(inside) > MAX_FILES:
                raise too_many_files(name)
            contents = {path: _content(archive, member) for path, member in inside.items()}
    except ZIP_FAULTS:
        raise fault(name, "is cut short or corrupt") from None
    except RuntimeError:
        raise fault(name, "has a password. Zip it again without one") from None
    return read_skill(contents, f"{folder}{MAIN_FILE} in {name}")


def _members(archive: ZipFile) -> dict[str, ZipInfo]:
    """A path that climbs by `..` counts as hidden."""
    members = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
    files = {path: member for path, member in members.items() if not path.endswith("/")}
    return {path: member for path, member in files.items() if not any(map(is_hidden, path.split("/")))}


def _skill_folder(name: str, members: dict[str, ZipInfo]) -> str:
    folders = [path.removesuffix(MAIN_FILE) for path in members if path.rpartition("/")[2] == MAIN_FILE]
    _check_one_skill(name, len(folders))
    return folders[0]


def _check_one_skill(name: str, count: int) -> None:
    if not count:
        raise fault(name, f"has no {MAIN_FILE}")
    if count > 1:
        raise fault(name, f"has {count} files named {MAIN_FILE}. Add one skill at a time")


def _content(archive: ZipFile, member: ZipInfo) -> bytes | Unread:
    if stat.S_ISLNK(member.external_attr >> 16):
        return Unread.LINK
    # Python expands the other methods without a bound.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return Unread.UNREADABLE
    with archive.open(member) as file:
        return file.read(MAX_FILE_BYTES + 1)
