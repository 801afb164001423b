"""What a crontab's assignments mean for the jobs below them."""

import os
import re

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import OPTIONS, JobSpec
from cronwise.core.options import kinds
from cronwise.core.text import quoted, to_bytes
from cronwise.core.time.durations import MINUTE
from cronwise.core.time.zones import LOCAL, zone_or_rule
from cronwise.formats.parsed import Parsed
from cronwise.host.accounts import find_account, find_sendmail, own_home, own_name

_EXPECTS_EXPANSION = re.compile(r"\$[{(A-Za-z_]|(^|:)~(/|:|$)|`.*`")
_MEANT_AS_ZONE = re.compile(r"TZ|(?!CRON_TZ$)(?i:cron_?(tz|time_?zone))")


class Assignments:
    def __init__(self, parsed: Parsed, base: JobSpec, mails: bool = True) -> None:
        self._parsed, self._base, self._mails = parsed, base, mails
        self._values: dict[str, str] = {}
        self._size = 0
        self._templates: dict[str | None, JobSpec] = {}
        self._zone_line: tuple[int, str] | None = None  # Until a job follows it.

    def get(self, name: str) -> str | None:
        return self._values.get(name)

    def assign(self, line: int, name: str, value: str, warns: bool = True) -> None:
        """An invalid value is reported for its own line, and the previous value stays in effect."""
        old = self._values.get(name)
        growth = len(to_bytes(kinds.read_text(name + value)))
        growth -= 0 if old is None else len(to_bytes(name + old))
        if self._size + growth > kinds.LONGEST_TEXT:
            raise BadInput("the variables add up to more than the limit of 64 KiB.")
        if meaning := self._meaning(name, value):
            self._base = self._base.but(**meaning)
        self._values[name] = value
        self._size += growth
        self._templates.clear()
        if warns:
            self._warn(line, name, value)

    def template(self, user: str | None) -> JobSpec:
        """The spec that a job of this account starts from."""
        self._warn_of_zone()
        user = user or self._base.user
        if user not in self._templates:
            mail_to = self._base.mail_to if "MAILTO" in self._values else user or own_name()
            self._templates[user] = self._base.but(
                user=user,
                env=dict(self._values),
                cwd=self._base.cwd or home_of(user),
                mail_to=mail_to if self._mails and not self.get("NO_MAIL_OUTPUT") else None,
            )
        return self._templates[user]

    def _meaning(self, name: str, value: str) -> dict[str, object]:
        context, word = kinds.Context(), value.strip()
        try:
            match name:
                case "SHELL":
                    return {"shell": kinds.PROGRAM.read(word or OPTIONS["shell"].default, context)}
                case "HOME":
                    return {"cwd": kinds.FOLDER.read(word, context) if word[:1] == "/" else None}
                case "CRON_TZ":
                    return {"tz": zone_or_rule(word[:100]) if word else LOCAL}
                case "MAILTO":
                    address = word.strip("\"'")  # anacron keeps quotes, even around nothing.
                    return {"mail_to": kinds.ADDRESS.read(address, context) if address else None}
                case "RANDOM_DELAY":
                    return {
                        "jitter": kinds.number(0, 1440).read(word or 0, context) * MINUTE or None
                    }
        except BadInput as error:
            raise BadInput(f"{name}: {error.message}", error.fix) from error
        return {}

    def _warn(self, line: int, name: str, value: str) -> None:
        if _MEANT_AS_ZONE.fullmatch(name):
            self._zone_line = line, name
        if found := _EXPECTS_EXPANSION.search(value):
            what = "~" if "~" in found[0] else "variables or commands"
            self._parsed.warn(
                line, f"cron does not expand {what}, so {quoted(name)} is used just as written."
            )
        elif re.search(r"\s#", value):
            self._parsed.warn(line, f"to cron, the # is part of the value of {quoted(name)}.")
        elif name == "HOME" and value and not os.path.isdir(value):
            self._parsed.warn(
                line, f"the folder {quoted(value)} does not exist, so jobs will fail."
            )
        if name == "MAILTO" and self._base.mail_to and self._mails and not find_sendmail():
            self._parsed.warn(
                line, "MAILTO is set, but there is no sendmail. Output is kept in `cronwise logs`."
            )

    def _warn_of_zone(self) -> None:
        """Only once a job follows, since the next line often sets CRON_TZ to the same zone."""
        if self._zone_line:
            (line, name), self._zone_line = self._zone_line, None
            if self._values[name].strip() not in ("", (self.get("CRON_TZ") or "").strip()):
                self._parsed.warn(
                    line,
                    f"{name} is passed to the commands, but does not change when they run. "
                    "For that, set CRON_TZ.",
                )


def home_of(user: str | None) -> str:
    account = find_account(user) if user else None
    home = account.pw_dir if account else own_home()
    return home if os.path.isdir(home) else "/"  # As for `nobody`, whose home is /nonexistent.
