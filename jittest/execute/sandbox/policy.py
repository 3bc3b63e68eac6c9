"""What confined code may reach."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *(
        "/System",
        "/Library/Apple",
        "/Library/Developer",
        "/Library/Frameworks",
        "/opt/homebrew/Cellar",
    ),
    *("/opt/homebrew/opt", "/opt/homebrew/lib", "/opt/homebrew/bin", "/var/db/timezone"),
    *("/dev/urandom", "/dev/random", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/version", "/proc/sys/vm"),
)
# Named one by one: /etc also holds passwords, private keys, and git's and pip's credentials.
_SYSTEM_CONFIG = (
    *("ld.so.cache", "ld.so.conf", "ld.so.conf.d", "alternatives", "localtime", "timezone"),
    *("passwd", "group", "nsswitch.conf", "hosts", "host.conf", "resolv.conf", "services"),
    *("protocols", "os-release", "debian_version", "mime.types", "locale.alias", "fonts"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs", "terminfo"),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")


@dataclass(frozen=True)
class Policy:
    """Folders are open with all that is under them. Whatever is writable is readable."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    ports: tuple[int, ...] = ()
    browse: tuple[Path, ...] = ()  # the names in these can be listed, but no file read

    @property
    def readable(self) -> list[str]:
        return _system() + _existing([*self.read])

    @property
    def browsable(self) -> list[str]:
        return _existing([*self.browse])

    @property
    def writable(self) -> list[str]:
        return _existing([*_DEVICES, *self.write])


@cache
def _system() -> list[str]:
    interpreters = Path("/etc").glob("python3*")
    return _existing([*_SYSTEM, *(f"/etc/{name}" for name in _SYSTEM_CONFIG), *interpreters])


def _existing(paths: list[str | Path]) -> list[str]:
    return [os.path.realpath(path) for path in paths if os.path.exists(path)]
