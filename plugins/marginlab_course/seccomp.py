"""The system calls that a submission may make, as a seccomp filter. Any other fails with EPERM.

What is left out matters most: sockets of every kind, new processes, signals to others, ptrace, other
processes' limits and priorities, shared memory, io_uring, and changes to a file's mode, owner or times.
"""

import ctypes
import errno
import os
import sys

if sys.platform != "win32":
    import fcntl
    import termios

_FREE = (
    # Files, which Landlock limits, and descriptors that are open already.
    "open openat close close_range read readv pread64 preadv write writev pwrite64 pwritev lseek sendto "
    "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat "
    "getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 "
    "ftruncate fsync fdatasync umask dup dup2 dup3 pipe pipe2 poll ppoll select pselect6 "
    # Its own memory.
    "brk mremap munmap mprotect madvise msync mbind get_mempolicy membarrier "
    # Its own threads, signals and clocks.
    "futex set_robust_list set_tid_address rseq sched_yield exit exit_group restart_syscall "
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack pause alarm setitimer getitimer "
    "nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times "
    # Questions.
    "getpid getppid gettid getuid geteuid getgid getegid getrlimit getrusage getrandom getcpu uname sysinfo "
    "sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max"
)
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_MASKED_EQUAL = 7
_CLONE_THREAD = 0x10000
_MAP_SHARED, _MAP_ANONYMOUS = 0x01, 0x20
_INT = 0xFFFFFFFF


class _ArgumentTest(ctypes.Structure):
    """Holds if `argument & mask == value`."""

    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def _conditional() -> list[tuple[str, int, int, int]]:
    """List the calls that are allowed only where an argument, under a mask, has a value."""
    # Other commands of fcntl and ioctl can have signals sent to another process, or change a file's flags.
    commands = {
        "fcntl": [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL],
        "ioctl": [termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO],
    }
    return [
        *((call, 1, _INT, command) for call, allowed in commands.items() for command in allowed),
        # Memory that is both shared and anonymous could be hidden from the memory limit.
        *(("mmap", 3, flag, 0) for flag in (_MAP_SHARED, _MAP_ANONYMOUS)),
        ("clone", 0, _CLONE_THREAD, _CLONE_THREAD),
        ("kill", 0, _INT, os.getpid()),
        ("tgkill", 0, _INT, os.getpid()),
        ("prlimit64", 0, _INT, 0),
    ]


def restrict() -> None:
    """Limit this process's system calls, for good."""
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise OSError("it needs the system library libseccomp") from None
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(_FAIL_WITH | errno.EPERM))

    def add(action: int, call: str, condition: _ArgumentTest | None = None) -> None:
        number = library.seccomp_syscall_resolve_name(call.encode())
        if number >= 0:  # Otherwise this architecture has no such call.
            count, pointer = (1, ctypes.byref(condition)) if condition else (0, None)
            _require(library.seccomp_rule_add_array(rules, action, number, count, pointer))

    for call in _FREE.split():
        add(_ALLOW, call)
    for call, argument, mask, value in _conditional():
        add(_ALLOW, call, _ArgumentTest(argument, _MASKED_EQUAL, mask, value))
    # The flags of clone3 cannot be filtered. This answer sends the C library to clone.
    add(_FAIL_WITH | errno.ENOSYS, "clone3")
    _require(library.seccomp_load(rules))


def _require(result: int) -> None:
    if result < 0:
        raise OSError(f"seccomp failed: {os.strerror(-result)}")
