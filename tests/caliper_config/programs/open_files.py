"""Opens each file with the readers that Caliper's users have, and prints what they find."""

import sys

import caliperreader
import hatchet
import thicket


def total(frame, column):
    """The column's sum for each region."""
    sums = frame.dataframe.groupby("name")[column].sum()
    return " ".join(f"{name}={int(value)}" for name, value in sums.items())


def timed(frame, column):
    """The regions that have time."""
    return " ".join(sorted(set(frame.dataframe[frame.dataframe[column] > 0]["name"])))


def main():
    profile, split, trace, samples, export, exported_split, *spots = sys.argv[1:]
    records, metadata = caliperreader.read_caliper_contents(trace)
    print("found", len(records), metadata["size"], records[3]["path"])
    print(timed(hatchet.GraphFrame.from_caliperreader(profile), "time"))
    print(timed(hatchet.GraphFrame.from_caliper(split), "time"))
    print("spin" in timed(hatchet.GraphFrame.from_caliperreader(samples), "time"))
    recording = hatchet.GraphFrame.from_caliperreader(export)
    print(timed(recording, "time"), total(recording, "region.count"))
    recording = hatchet.GraphFrame.from_caliper(exported_split)
    print(timed(recording, "time"), total(recording, "calls"))
    ensemble = thicket.Thicket.from_caliperreader(spots, disable_tqdm=True)
    print(total(ensemble, "Calls (total)"), sorted(ensemble.metadata["run"]))


main()
