"""Prints what caliper-reader and Hatchet find in the files of a run on several ranks."""

import sys

import caliperreader
import hatchet


def ranks(frame):
    """The ranks that have time in `work`."""
    rows = frame.dataframe.reset_index()
    return sorted({int(rank) for rank in rows[(rows["name"] == "work") & (rows["time"] > 0)]["rank"]})


def main():
    spot, profile, split = sys.argv[1:]
    records, metadata = caliperreader.read_caliper_contents(spot)
    calls = [record["sum#sum#rc.count"] for record in records if "work" in record.get("path", [])]
    print("found", metadata["mpi.world.size"], calls)
    rows = hatchet.GraphFrame.from_caliperreader(spot).dataframe
    print(int(rows[rows["name"] == "work"]["Calls/rank (max)"].iloc[0]))
    print(ranks(hatchet.GraphFrame.from_caliperreader(profile)), ranks(hatchet.GraphFrame.from_caliper(split)))


main()
