"""Rank R visits `work` R times, so rank 0 never annotates. MPI is loaded last, and ends when Python does."""

import importlib

from pycaliper.instrumentation import begin_region, end_region

for _ in range(importlib.import_module("mpi4py.MPI").COMM_WORLD.rank):
    begin_region("work")
    end_region("work")
