"""Writes and reads pprof files as doc/formats.md specifies them, without ocdprof's code."""
import gzip
import json
import struct
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Optional, Sequence, Union

SECOND = 10**9
PREFIX = b"#ocdprof:"


@dataclass
class Sample:
    """All samples of one stack, which begins with the PC."""

    stack: Sequence[int]
    count: int
    time: int
    core: str = "cpu0"
    state: str = "busy"
    task: Optional[bytes] = None
    exception: Optional[int] = None
    cut: bool = False
    groups: str = ""  # as in the comment: "a3c1"


@dataclass
class Capture:
    """`cores` holds the comment's fields, where they differ from a 32-bit Arm core's."""

    samples: list[Sample]
    cores: dict[str, dict[str, Any]] = field(default_factory=lambda: {"cpu0": {}})
    arcs: list[tuple[int, int, int, int]] = field(default_factory=list)  # core, from, to, count
    witnesses: list[list[str]] = field(default_factory=list)
    method: Optional[str] = "pcsr"
    elapsed: int = SECOND
    names: dict[int, bytes] = field(default_factory=dict)  # the function at an address
    version: int = 1  # its groups hold counts; those of version 2 hold time

    def comment(self) -> dict[str, Any]:
        words = [word for sample in self.samples for word in (sample.count, *sample.stack)]
        return {
            "version": self.version,
            "checksum": zlib.crc32(struct.pack(f"<{len(words)}Q", *words)),
            "method": self.method,
            "cores": [{"name": name, "architecture": "arm", "address_size": 4, "big_endian": False,
                       "time": sum(sample.time for sample in self.samples if sample.core == name),
                       "stopped": 0, "halts": 0, "lost": 0, "cycles": -1, "sleep_measured": True,
                       **fields} for name, fields in self.cores.items()],
            "arcs": [[core, hex(site), hex(callee), count]
                     for core, site, callee, count in self.arcs],
            "witnesses": self.witnesses,
            "groups": "".join(sample.groups + "," for sample in self.samples),
        }

    def encode(self, **comment_changes: Any) -> bytes:
        """Uncompressed."""
        strings = {b"": 0}
        ids: dict[int, int] = {}

        def text(value: bytes) -> int:
            return strings.setdefault(value, len(strings))

        def label(key: bytes, value: Union[bytes, int]) -> bytes:
            content = put(2, text(value)) if isinstance(value, bytes) else put(3, value)
            return put(3, put(1, text(key)) + content)

        parts = [put(1, put(1, text(name)) + put(2, text(unit)))
                 for name, unit in [(b"samples", b"count"), (b"time", b"nanoseconds")]]
        for sample in self.samples:
            stack = [put(1, ids.setdefault(address, len(ids) + 1)) for address in sample.stack]
            labels = [label(key, value) for key, value in _labels(sample)]
            parts.append(put(2, b"".join([*stack, put(2, sample.count), put(2, sample.time),
                                          *labels])))
        for address, number in ids.items():
            line = put(4, put(1, number)) if address in self.names else b""
            parts.append(put(4, put(1, number) + put(3, address) + line))
            if line:
                parts.append(put(5, put(1, number) + put(2, text(self.names[address]))))
        comment = PREFIX + json.dumps({**self.comment(), **comment_changes}).encode()
        parts += [put(10, self.elapsed), put(13, text(comment))]
        return b"".join([*parts, *(put(6, string) for string in strings)])

    def write(self, name: str = "in.pb.gz", **comment_changes: Any) -> str:
        Path(name).write_bytes(gzip.compress(self.encode(**comment_changes)))
        return name


def _labels(sample: Sample) -> Iterator[tuple[bytes, Union[bytes, int]]]:
    yield b"core", sample.core.encode()
    yield b"state", sample.state.encode()
    if sample.task is not None:
        yield b"task", sample.task
    if sample.exception is not None:
        yield b"exception", b"name"
    if sample.exception:
        yield b"exception_number", sample.exception
    if sample.cut:
        yield b"stack", b"cut"


def flat(counts: dict[int, int], rate: float = 1000, **core: Any) -> Capture:
    """One run on one core, from the samples at each address."""
    samples = [Sample([pc], count, round(count * SECOND / rate)) for pc, count in counts.items()]
    return Capture(samples, cores={"cpu0": core})


def varint(number: int) -> bytes:
    number %= 1 << 64
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + varint(number >> 7)


def put(number: int, value: Union[int, bytes]) -> bytes:
    """One field of a protocol buffer."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def _take_varint(data: bytes, offset: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        number |= (data[offset] & 0x7f) << shift
        offset, shift = offset + 1, shift + 7
        if data[offset - 1] < 0x80:
            return number, offset


def _fields(data: bytes) -> dict[int, list[Any]]:
    fields: dict[int, list[Any]] = defaultdict(list)
    offset = 0
    while offset < len(data):
        key, offset = _take_varint(data, offset)
        value, offset = _take_varint(data, offset)
        fields[key >> 3].append(data[offset:offset + value] if key & 7 == 2 else value)
        offset += value if key & 7 == 2 else 0
    return fields


def _unpack(pieces: list[bytes]) -> list[int]:
    data, offset, numbers = b"".join(pieces), 0, []
    while offset < len(data):
        number, offset = _take_varint(data, offset)
        numbers.append(number)
    return numbers


def read(name: str) -> tuple[list[Sample], dict[str, Any], int]:
    """The samples, the comment and the elapsed time of a file that ocdprof wrote."""
    file = _fields(gzip.decompress(Path(name).read_bytes()))
    strings = file[6]
    addresses = {location[1][0]: sum(location[3]) for location in map(_fields, file[4])}
    comment = json.loads(strings[_unpack(file[13])[0]].removeprefix(PREFIX))

    samples = []
    for sample, groups in zip(map(_fields, file[2]), comment["groups"].split(",")):
        labels = {strings[label[1][0]]: sum(label[3]) or strings[sum(label[2])]
                  for label in map(_fields, sample[3])}
        stack = [] if labels.get(b"stack") == b"none" else _unpack(sample[1])
        count, time = _unpack(sample[2])
        samples.append(Sample(
            [addresses[location] for location in stack], count, time, labels[b"core"].decode(),
            labels.get(b"state", b"busy").decode(), labels.get(b"task"),
            labels.get(b"exception_number", 0) if b"exception" in labels else None,
            labels.get(b"stack") == b"cut", groups))
    return samples, comment, sum(file[10])
