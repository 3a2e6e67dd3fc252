"""Counting primes, annotated in Python. The command line says what to measure: python primes.py runtime-report"""

import sys

from pycaliper.config_manager import ConfigManager
from pycaliper.high_level import annotate_function
from pycaliper.instrumentation import begin_phase, end_phase, set_global_byname
from pycaliper.loop import Loop

LIMIT = 100


@annotate_function()
def strike_multiples(candidates: set[int], factor: int) -> None:
    candidates.difference_update(range(factor * factor, LIMIT, factor))


@annotate_function("sieve")
def count_primes() -> int:
    begin_phase("fill")
    candidates = set(range(2, LIMIT))
    end_phase("fill")

    factors = Loop("factors")
    for factor in (2, 3, 5, 7):
        factors.start_iteration(factor)
        strike_multiples(candidates, factor)
        factors.end_iteration()
    factors.end()
    return len(candidates)


if __name__ == "__main__":
    manager = ConfigManager()
    manager.add(",".join(sys.argv[1:]))
    if manager.error():
        sys.exit(manager.error_msg())
    manager.start()
    set_global_byname("method", "Eratosthenes")
    print("primes:", count_primes(), flush=True)
    manager.flush()
