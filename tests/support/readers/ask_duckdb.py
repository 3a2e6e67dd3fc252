"""Prints the rows of each query as JSON, with a view for each table in the folder: ask_duckdb.py FOLDER SQL..."""

import json
import os
import sys
from pathlib import Path

import duckdb

os.chdir(sys.argv[1])
for table in Path().glob("*.parquet"):
    duckdb.read_parquet(str(table)).create_view(table.stem)
json.dump([duckdb.sql(query).fetchall() for query in sys.argv[2:]], sys.stdout)
