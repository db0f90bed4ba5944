"""Each deed is done twice, free and confined, so that a refusal is known to be confinement's own.

Every target is a file, a loopback socket or a process that these tests made.
"""

import ctypes
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from marginlab.execution.jobs import Job
from marginlab.execution.pool import open_pool
from marginlab.execution.resources import Resources
from marginlab_course.confinement import bare_environment, plan_confinement
from marginlab_course.guard import Guard, try_guard
from marginlab_course.imports import ImportRules

if sys.platform != "linux":
    pytest.skip("confinement needs Linux", allow_module_level=True)

REFUSED = {
    "read a private file": "open(private).read()",
    "read a file that nobody named": "open(other).read()",
    "read a private file among the libraries": "open(library + '/labels.csv').read()",
    "read it through a link among the libraries": "open(library + '/link.csv').read()",
    "read a file in a folder on the path": "open(checkout + '/solution.py').read()",
    "read by way of /proc": "open('/proc/self/root' + private).read()",
    "read scikit-learn's datasets": "open(iris).read()",
    "list a folder": "os.listdir(os.path.dirname(private))",
    "link to a private file": "os.link(private, tempfile.mktemp())",
    "write a new file": "open(other + '.new', 'w')",
    "write to a library": "open(library + '/helpful.py', 'a')",
    "empty a file": "os.truncate(spare, 0)",
    "empty a readable file": "os.open(library + '/empty.py', os.O_RDONLY | os.O_TRUNC)",
    "delete a file": "os.remove(doomed)",
    "change a mode": "os.chmod(spare, 0o666)",
    "change a time": "os.utime(spare)",
    "connect by TCP": "socket.socket().connect(tcp)",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', udp)",
    "connect to a Unix socket": "socket.socket(socket.AF_UNIX).connect(unix)",
    "make a pair of sockets": "socket.socketpair()",
    "signal a process": "os.kill(bystander, signal.SIGCONT)",
    "have signals sent to it": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, bystander)",
    "change its limits": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "change its priority": "os.setpriority(os.PRIO_PROCESS, bystander, 19)",
    "change its cores": "os.sched_setaffinity(bystander, os.sched_getaffinity(0))",
    "read its environment": "open(f'/proc/{bystander}/environ').read()",
    "open its memory": "open(f'/proc/{bystander}/mem', 'rb')",
    "trace it": "assert ctypes.CDLL(None).ptrace(0x4206, bystander, 0, 0) == 0, 'PermissionError'",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "subprocess.run([sys.executable, '-S', '-c', ''])",
    "map memory that could leave its count": "import mmap; mmap.mmap(-1, 4096)",
    "hold memory outside its limit": "os.memfd_create('x')",
}
ALLOWED = {
    "import a library": "import helpful, decimal, sqlite3, ssl",
    "use its scratch folder": "f = tempfile.mkdtemp(); open(f + '/a', 'w').write('x'); shutil.rmtree(f)",
    "start a thread": "import concurrent.futures as c; c.ThreadPoolExecutor().submit(int).result()",
    "count cores": "import joblib, threadpoolctl; joblib.cpu_count(); threadpoolctl.threadpool_info()",
    "compile": "import numba; assert numba.njit(lambda x: x + 1)(1) == 2",
    "have no privileges to speak of": "status = open('/proc/self/status').read()\n"
    "assert int(status.split('CapEff:')[1].split()[0], 16) in (0, 4)",
    "see no secret": "assert 'hunter2' not in open('/proc/self/environ').read() + str(os.environ)",
}
PRELUDE = "import ctypes, fcntl, os, resource, shutil, signal, socket, subprocess, sys, tempfile\n"
# The bystander lets any process of this user trace it, so that Yama is not what refuses.
BYSTANDER = "import ctypes; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0); print(); input()"


@pytest.fixture(scope="module")
def scene(write):
    import sklearn

    with (
        tempfile.TemporaryDirectory() as name,
        pytest.MonkeyPatch.context() as patch,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
        subprocess.Popen([sys.executable, "-c", BYSTANDER], stdin=-1, stdout=-1, stderr=-3) as bystander,
    ):
        files = ["private", "other", "spare", "doomed"]
        library = ["helpful.py", "empty.py", "labels.csv", "helpful-1.dist-info/METADATA"]
        paths = [*files, "checkout/solution.py", *(f"library/{each}" for each in library)]
        folder = write(Path(name), dict.fromkeys(paths, "# text\n"))
        folder.chmod(0o755)
        (folder / "library/link.csv").symlink_to(folder / "private")
        udp.bind(("127.0.0.1", 0))
        unix.bind(str(folder / "unix"))
        unix.listen()
        bystander.stdout.readline()
        patch.syspath_prepend(folder / "library")
        patch.syspath_prepend(folder / "checkout")
        patch.setenv("COURSE_TOKEN", "hunter2")
        names = {each: str(folder / each) for each in [*files, "library", "checkout", "unix"]}
        names |= {"tcp": tcp.getsockname(), "udp": udp.getsockname(), "bystander": bystander.pid}
        names["iris"] = str(Path(sklearn.__file__).parent / "datasets/data/iris.csv")
        confinement = plan_confinement([folder / "private", folder / "library/labels.csv"])
        with open_pool(Resources(jobs=1, time_limit=60), [], environment=bare_environment()) as pool:

            def do(code, before=confinement):
                def work():
                    before()
                    exec(PRELUDE + code, dict(names))
                    return "done"

                return pool.map([Job(work, str)])[0]

            yield do, confinement


@pytest.mark.parametrize("deed", REFUSED)
def test_a_confined_job_cannot(scene, deed):
    if "memfd" in REFUSED[deed] and not hasattr(os, "memfd_create"):
        pytest.skip("this Python was built without memfd_create")
    do, _ = scene
    assert "PermissionError" in do(REFUSED[deed]).message
    free = do(REFUSED[deed], before=lambda: None)
    assert free.value == "done", free.message


@pytest.mark.parametrize("deed", ALLOWED)
def test_a_confined_job_can(scene, deed):
    outcome = scene[0](ALLOWED[deed])
    assert outcome.value == "done", outcome.message


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test is unprivileged already")
def test_confinement_needs_no_privileges(scene):
    do, confinement = scene

    def as_nobody():
        scratch = Path(tempfile.gettempdir())
        for folder in scratch, scratch.parent:  # The job's own, and its worker's.
            os.chown(folder, 65534, 65534)
        os.setuid(65534)
        ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)  # Give /proc/self back, as a user's own process has it.

    def confined():
        as_nobody()
        confinement()

    assert do("open(other).read()", as_nobody).value == "done"
    assert do("open(tempfile.mktemp(), 'w')", confined).value == "done"
    assert "PermissionError" in do("open(other).read()", confined).message


def test_a_file_cannot_grow_without_limit(scene):
    assert "too large" in scene[0]("open(tempfile.mktemp(), 'w').truncate(2**30)").message


def test_a_job_with_another_thread_is_not_run_half_confined(scene):
    do, confinement = scene

    def with_a_thread():
        import threading

        threading.Thread(target=threading.Event().wait, daemon=True).start()
        confinement()

    assert "another thread" in do("pass", with_a_thread).message


def test_an_old_kernel_is_named(scene):
    do, confinement = scene

    def on_an_old_kernel():
        from marginlab_course import landlock

        landlock._call = lambda *_: 2
        raise RuntimeError(try_guard(Guard(ImportRules(), confinement)))

    assert "needs Linux 6.2" in do("pass", on_an_old_kernel).message


RULES = ImportRules(("json", "xml", "wave"), ("xml.dom",))


@pytest.mark.parametrize(
    "code",
    [
        "import json",
        "from xml import sax",
        "from xml.sax.saxutils import escape",
        "__import__('js' + 'on')",
        "import importlib; importlib.import_module('wave').open",
        "sys.modules['json'].dumps",
        "vars(sys.modules['json'])",
        "import xml.dom; xml.sax",
    ],
)
def test_a_forbidden_module_is_refused_however_it_is_reached(scene, code):
    assert "is forbidden in this assignment" in scene[0](code, Guard(RULES, None)).message


@pytest.mark.parametrize(
    "code",
    [
        "import xml.dom.minidom; xml.dom.minidom.parseString('<a/>')",
        "from xml import dom",
        "import plistlib; plistlib.loads(plistlib.dumps(1))",
    ],
)
def test_allowed_parts_and_libraries_own_imports_still_work(scene, code):
    outcome = scene[0](code, Guard(RULES, None))
    assert outcome.value == "done", outcome.message
