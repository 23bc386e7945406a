"""Threads and Ctrl-C. A fault here shows as a hang, so pytest has a `faulthandler_timeout`."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import csa

CHAIN = "fn main(n: i64) -> u32 { loop x = 1u32 for i in 0..n { x * 3 + i as u32 } }"
FOR_EVER = 2**62


def chain(steps):
    x = 1
    for i in range(steps):
        x = (x * 3 + i) % 2**32
    return x


@pytest.fixture(scope="module")
def kernel():
    return csa.compile(CHAIN)


@contextmanager
def ctrl_c_once(is_ready):
    """Expects Ctrl-C from another thread, which can run only if the interpreter's lock is free."""

    def press():
        while not is_ready():
            time.sleep(0.001)
        signal.raise_signal(signal.SIGINT)

    # A shell starts a job in the background with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=press)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        yield
    thread.join()
    signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("method", ["__call__", "evaluate", "profile"])
def test_ctrl_c_stops_an_endless_call(kernel, method):
    start = time.process_time()
    with ctrl_c_once(lambda: time.process_time() > start + 0.3):
        getattr(kernel, method)(FOR_EVER)
    assert getattr(kernel, method)(10).result == chain(10)


def test_a_run_can_be_watched_and_goes_on_after_ctrl_c(kernel):
    run = kernel.launch(FOR_EVER)
    with ctrl_c_once(lambda: run.cycles > 0):
        run.finish()
    paused_at = run.cycles
    assert not run.step(7)
    assert run.extract().resume().cycles == paused_at + 7


def test_threads_share_a_kernel(kernel):
    sizes = range(1000, 1016)
    with ThreadPoolExecutor(4) as pool:
        for call in (kernel, kernel.evaluate):
            assert [run.result for run in pool.map(call, sizes)] == list(map(chain, sizes))


def test_threads_share_a_run(kernel):
    run = kernel.launch(5000)
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(run.step, [10] * 100))
        assert run.cycles == 1000
        assert set(pool.map(lambda _: run.finish().result, range(8))) == {chain(5000)}
    assert run.cycles == kernel(5000).cycles


@pytest.mark.parametrize("method", ["__call__", "evaluate"])
def test_python_may_exit_while_a_daemon_thread_runs(method):
    script = f"""if True:
        import csa, threading, time
        call = csa.compile({CHAIN!r}).{method}
        call(1)
        threading.Thread(target=call, args=[{FOR_EVER}], daemon=True).start()
        time.sleep(0.2)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_ctrl_c_ends_the_command(tmp_path):
    (tmp_path / "chain.csa").write_text(CHAIN)
    words = [sys.executable, "-m", "csa", "eval", "chain.csa", "--args", "/dev/stdin"]
    with subprocess.Popen(
        words,
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More is written than a pipe holds, so the command has started by the end of it.
        process.stdin.write(b" " * 2**20 + b'{"n": %d}' % FOR_EVER)
        process.stdin.close()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
