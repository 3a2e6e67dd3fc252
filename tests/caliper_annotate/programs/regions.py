"""Uses hodo's regions in each way."""

import asyncio
import contextlib
import threading
from collections.abc import Generator

import hodo
import pycaliper


class Solver:
    @hodo.region
    def step(self, depth: int) -> int:
        """Recurses."""
        return 7 if depth == 0 else self.step(depth=depth - 1)


@hodo.region("fails")
def fail() -> None:
    raise KeyError


@pycaliper.annotate_function("fails")
def fail_for_caliper() -> None:
    raise KeyError


@hodo.region
def countdown(number: int) -> Generator[int, int, str]:
    try:
        while True:
            number -= yield number
    except KeyError:
        return "stopped"


@hodo.region
async def task(result: int) -> int:
    await asyncio.sleep(0)
    return result


async def interleave() -> list[int]:
    return list(await asyncio.gather(task(1), task(2)))


with hodo.region("größe"):
    assert Solver().step(1) == 7
assert (Solver.step.__name__, Solver.step.__doc__) == ("step", "Recurses.")

hodo.begin("by hand")
hodo.end("by hand")

for failing in (fail, fail_for_caliper):
    with contextlib.suppress(KeyError):
        failing()
        raise AssertionError("the exception was swallowed")

numbers = countdown(10)
assert next(numbers) == 10
for wanted in (7, 4):
    assert numbers.send(3) == wanted
    with hodo.region("consume"):
        pass
try:
    numbers.throw(KeyError())
    raise AssertionError("the generator went on")
except StopIteration as stop:
    assert stop.value == "stopped"

assert asyncio.run(interleave()) == [1, 2]

together = threading.Barrier(2)
workers = [threading.Thread(target=hodo.region("worker")(together.wait)) for _ in range(2)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
