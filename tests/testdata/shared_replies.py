"""Checks the action plugin's shared memory with real forks. TestADyingWorkerDoesNotHangTheRest runs it."""

import os
import signal
import time

from shared import SharedReplies

signal.alarm(30)
replies = SharedReplies(index_size=4096, data_size=100)

reading, is_reading = os.pipe()
if os.fork() == 0:

    def die_while_reading():
        os.write(is_reading, b"x")
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGKILL)

    replies.get(b"key", "dying", die_while_reading)
os.read(reading, 1)
assert replies.get(b"key", "first", lambda: b"one") == b"one"
assert replies.get(b"key", "second", lambda: b"two") == b"one"
assert replies.get(b"key", "second", lambda: b"two") == b"two"

# Both areas fill many times over, and a reply is never another key's.
for number in range(200):
    key = b"%d" % number
    for reader in "ab":
        assert replies.get(key, reader, lambda key=key: key * 10) == key * 10
assert replies.get(b"large", "a", lambda: b"x" * 200) == b"x" * 200
print("ok")
