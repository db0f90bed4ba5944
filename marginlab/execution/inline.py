"""The inline executor, for a debugger: jobs run one by one in the user's own thread, with no limits."""

import bdb
import contextlib
import copy
import importlib
import time
import traceback
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import TypeVar

from threadpoolctl import threadpool_limits

from marginlab.errors import Failure
from marginlab.execution.child import failure, job_context
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.resources import Resources
from marginlab.execution.wire import decode, encode

T = TypeVar("T")


class InlineExecutor:
    """Runs a job as it is submitted. It works on a copy, and its answer is checked as any other's is."""

    slots = 1

    def __init__(self, preload: Iterable[str]) -> None:
        for module in preload:  # So that their thread pools exist by the time that they are limited.
            with contextlib.suppress(Exception):
                importlib.import_module(module)

    def has_room(self, running: int) -> bool:
        return running == 0

    def submit(self, job: Job[T], resources: Resources) -> Future[Outcome[T]]:
        start = time.monotonic()
        try:
            with job_context(job.threads), threadpool_limits(1):
                outcome = decode(encode(Outcome("ok", copy.deepcopy(job.work)())), job.returns)
        except bdb.BdbQuit:
            raise KeyboardInterrupt from None
        except (Exception, SystemExit) as error:
            if not isinstance(error, Failure):
                traceback.print_exc()
            outcome = failure(error)
        done: Future[Outcome[T]] = Future()
        done.set_result(replace(outcome, seconds=time.monotonic() - start))
        return done

    def close(self) -> None:
        pass
