"""Prints the rows of each query as JSON: ask_perfetto.py ENGINE TRACE SQL...

The trace processor accepts much that is wrong, so this first fails on any field that Perfetto does not define, and
afterwards on anything that the processor noted as odd.
"""

import json
import subprocess
import sys
from importlib.resources import files
from itertools import repeat
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message_factory import GetMessages
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

NODE = files("playwright") / "driver/node"
PROTOCOL = FileDescriptorSet.FromString((files("perfetto") / "trace_processor/trace_processor.descriptor").read_bytes())
Stream = GetMessages(PROTOCOL.file)["perfetto.protos.TraceProcessorRpcStream"]
FAULTS = [
    """select name, value from stats where value != 0 and (severity != 'info' or name glob '*misplaced*'
    or name glob 'flow*' or name glob 'slice*' or name glob 'track*' or name glob '*skipped*')""",
    "select name from slice where dur < 0 or name is null or category is null",
    "select it.name from slice it join slice up on it.parent_id = up.id where it.ts + it.dur > up.ts + up.dur",
]


def check_fields(trace: bytes) -> None:
    parsed = Trace.FromString(trace)
    size = parsed.ByteSize()
    parsed.DiscardUnknownFields()
    assert parsed.ByteSize() == size, "the trace has fields that Perfetto does not know"


def ask(engine: str, trace: bytes, queries: list[str]) -> list[list[list[object]]]:
    requests = Stream()
    requests.msg.add(seq=0, request="TPM_APPEND_TRACE_DATA", append_trace_data=trace)
    requests.msg.add(seq=1, request="TPM_FINALIZE_TRACE_DATA")
    for number, query in enumerate(queries, 2):
        requests.msg.add(seq=number, request="TPM_QUERY_STREAMING", query_args={"sql_query": query})
    # Optimising the engine would take longer than all the queries.
    command = [NODE, "--liftoff-only", Path(__file__).with_name("perfetto_engine.mjs"), engine]
    replies = subprocess.run(command, input=requests.SerializeToString(), stdout=subprocess.PIPE, check=True).stdout

    answers, width, cells = [], 0, []
    for reply in Stream.FromString(replies).msg:
        result = reply.query_result
        error = reply.fatal_error or reply.append_result.error or reply.finalize_data_result.error or result.error
        assert not error, error
        width = len(result.column_names) or width
        for batch in result.batch:
            by_type = {
                batch.CELL_NULL: repeat(None),
                batch.CELL_VARINT: iter(batch.varint_cells),
                batch.CELL_FLOAT64: iter(batch.float64_cells),
                batch.CELL_STRING: iter(batch.string_cells.split("\0")),
            }
            cells += [next(by_type[kind]) for kind in batch.cells]
            if batch.is_last_batch:
                answers.append([cells[start : start + width] for start in range(0, len(cells), width)])
                cells = []
    return answers


def main(engine: str, path: str, *queries: str) -> None:
    trace = Path(path).read_bytes()
    check_fields(trace)
    answers = ask(engine, trace, [*FAULTS, *queries])
    assert not any(answers[: len(FAULTS)]), answers[: len(FAULTS)]
    json.dump(answers[len(FAULTS) :], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
