"""`python without_posix.py WORDS` is `sedflow WORDS`, without what Python lacks on Windows.

As there, it can't rename or delete an open file, or use certain characters in a name.
"""

import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

import soundfile  # noqa: F401 (it and NumPy see Linux as they load, and call `os.uname`)

ABSENT = {
    os: """pread preadv pwrite pwritev readv writev sendfile fdatasync sync posix_fadvise
        posix_fallocate lockf fork forkpty register_at_fork killpg setsid getpgid wait wait4 nice
        getuid geteuid getgid getegid chown fchown fchmod mkfifo statvfs sysconf pathconf uname
        getloadavg sched_getaffinity sched_setaffinity O_DIRECTORY O_NOFOLLOW O_CLOEXEC O_SYNC""",
    signal: """SIGKILL SIGHUP SIGPIPE SIGALRM SIGCHLD SIGQUIT SIGSTOP SIGUSR1 SIGUSR2 alarm
        setitimer pause pthread_kill pthread_sigmask""",
}
ABSENT_MODULES = ("fcntl", "resource", "pwd", "grp", "termios", "pty")


def open_files():
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            yield link.readlink()


def refuse_as_windows_does(event, arguments):
    count = {"os.rename": 2, "os.remove": 1, "os.mkdir": 1, "open": 1}.get(event, 0)
    for path in (Path(os.fsdecode(each)) for each in arguments[:count] if type(each) is not int):
        assert not re.search(r'[<>:"|?*]', path.name), f"{path} is no name on Windows"
        if event in ("os.rename", "os.remove"):
            place = path.resolve()
            assert not any(each.is_relative_to(place) for each in open_files()), f"{path} is open"


if __name__ == "__main__":
    for module, names in ABSENT.items():
        for name in names.split():
            delattr(module, name)
    sys.modules.update(dict.fromkeys(ABSENT_MODULES))
    sys.addaudithook(refuse_as_windows_does)

    from sedflow.cli import main
    from sedflow.io.audio import sndfile

    sndfile.SHARES_DESCRIPTORS = False
    sys.exit(main())
