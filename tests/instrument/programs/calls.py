"""Calls with known counts."""

import json
import os
import sys
import threading

import hodo


class Solver:
    def step(self):
        return leaf()


class Worker(threading.Thread):
    def run(self):
        leaf()


def leaf():
    return len(sys.argv)


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def fails():
    raise ValueError("planted")


def numbers():
    yield 1
    yield 2


def encode_set(items):
    return sorted(items)


def main():
    for _ in range(1000):
        Solver().step()
    fib(3)
    for _ in range(3):
        try:
            fails()
        except ValueError:
            leaf()
    sum(numbers())
    with hodo.region("output"):
        print(json.dumps({1}, default=encode_set), sys.argv[1:])
    sys.setprofile(sys.getprofile())
    worker = Worker()
    worker.start()
    worker.join()
    sys.stdout.flush()
    if os.fork() == 0:
        leaf()
        os._exit(0)
    os.wait()


main()
