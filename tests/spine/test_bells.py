import os
import threading

from models_app.services import bells, queues


def test_a_ring_that_came_before_the_wait_is_not_lost():
    bell = bells.Bell()
    bell.ring()
    assert bell.wait(0, 60) == 1
    assert bell.wait(1, 0) == 1


def test_a_worker_is_woken_through_its_pipe_and_a_closed_pipe_does_no_harm(monkeypatch):
    reading, writing = (os.fdopen(end, mode, 0) for end, mode in zip(os.pipe(), ("rb", "wb"), strict=True))
    monkeypatch.setitem(bells.pipes_to_workers, queues.QUICK, writing)
    bell = bells.Bell()
    listener = threading.Thread(target=bell.ring_from, args=[reading])
    listener.start()
    with reading, writing:
        bells.wake_worker(queues.LONG)
        bells.wake_worker(queues.QUICK)
        assert bell.wait(0, 60) == 1
        writing.close()
        listener.join()
    bells.wake_worker(queues.QUICK)
    assert bell.rings == 1
