"""A conversation over pipes, in which an answer that is not flushed fails the test."""

import os
import select
import subprocess

ANSWER_SECONDS = 20


class Dialogue:
    def __init__(self, *command):
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         bufsize=0)
        self._unread = b""

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        try:
            if error_type is None:
                rest, _ = self._process.communicate(timeout=ANSWER_SECONDS)
                assert (self._unread + rest, self._process.returncode) == (b"", 0)
        finally:
            self._process.kill()
            self._process.wait()

    def send(self, text):
        self._process.stdin.write(text.encode())

    def read_line(self):
        while b"\n" not in self._unread:
            ready, _, _ = select.select([self._process.stdout], [], [], ANSWER_SECONDS)
            assert ready, "no answer"
            received = os.read(self._process.stdout.fileno(), 65536)
            assert received, "the program closed its output"
            self._unread += received
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode()

    def ask(self, text, line_count):
        self.send(text)
        return [self.read_line() for _ in range(line_count)]
