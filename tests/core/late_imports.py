"""A child that is forked in the middle of another thread's import waits for that module for ever."""

import subprocess
import sys

_WATCH = """
import sys, threading
def watch(event, arguments):
    if event == "import" and threading.current_thread() is not threading.main_thread():
        print(arguments[0])
sys.addaudithook(watch)
"""


def imported_in_the_background(program, environment=None):
    """The modules that the program's other threads are the first to import."""
    command = [sys.executable, "-c", _WATCH + program]
    return subprocess.check_output(command, env=environment, text=True, timeout=120).split()
