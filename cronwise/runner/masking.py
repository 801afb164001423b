"""Taking secrets out of a stream of output, wherever the writes happen to split them."""

import re
from collections.abc import Iterable

MASK = b"****"
_SHORTEST_LINE = 8


class Masker:
    def __init__(self, secrets: Iterable[bytes]) -> None:
        # A key of many lines is often printed with other line ends, or indented.
        wholes = set(filter(None, secrets))
        lines = {line.strip() for secret in wholes for line in secret.splitlines()}
        wanted = wholes | {line for line in lines if len(line) >= _SHORTEST_LINE}
        self._secrets = sorted(wanted, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._secrets)) or b"(?!)")
        self._held = b""

    def mask(self, data: bytes, final: bool = False) -> bytes:
        """Holds back an end that could be the start of a secret, until it knows."""
        text = self._held + data
        safe = len(text) if final else self._start_of_unfinished(text)
        parts, position = [], 0
        for match in self._pattern.finditer(text):
            if match.start() >= safe:
                break
            parts += [text[position : match.start()], MASK]
            position = match.end()
        self._held = text[max(safe, position) :]
        return b"".join([*parts, text[position:safe]])

    def _start_of_unfinished(self, text: bytes) -> int:
        earliest, view = len(text), memoryview(text)
        for secret in self._secrets:
            start = max(0, len(text) - len(secret) + 1)
            while (start := text.find(secret[:1], start, earliest)) >= 0:
                if secret.startswith(view[start:]):
                    earliest = start
                start += 1
        return earliest
