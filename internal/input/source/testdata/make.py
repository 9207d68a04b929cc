"""Write this folder's fixtures with pyarrow and pandas: python make.py."""

from datetime import date, datetime, time
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def write_typed() -> None:
    columns: dict[str, tuple[list[object], pa.DataType]] = {
        "small": ([Decimal("12.34"), Decimal("-0.05")], pa.decimal128(9, 2)),
        "medium": ([Decimal("1234567890.12"), Decimal("-12.34")], pa.decimal128(18, 2)),
        "large": ([Decimal("123456789012345678901.23"), Decimal("-12.34")], pa.decimal128(38, 2)),
        "id": ([2**53, 2**53 + 1], pa.int64()),
        "unsigned": ([2**64 - 1, 0], pa.uint64()),
        "narrow": ([2**32 - 1, 7], pa.uint32()),
        "flag": ([True, False], pa.bool_()),
        "day": ([date(1969, 12, 31), date(2024, 2, 29)], pa.date32()),
        "moment": ([-500_000, 1_709_208_000_000_000], pa.timestamp("us")),
        "code": (["1", "NA"], pa.string()),
        "level": (["b", "a"], pa.dictionary(pa.int8(), pa.string())),
        "list": ([[1, 2], []], pa.list_(pa.int32())),
        "clock": ([time(1), time(2)], pa.time64("us")),
        "after": ([5, 6], pa.float32()),
    }
    table = pa.table({name: pa.array([*values, None], kind) for name, (values, kind) in columns.items()})
    pq.write_table(table, "types.parquet", row_group_size=2, store_schema=False)
    pq.write_table(
        table,
        "integer-decimals.parquet",
        store_decimal_as_integer=True,
        use_deprecated_int96_timestamps=True,
        use_dictionary=False,
        data_page_version="2.0",
        store_schema=False,
    )
    other = table.drop_columns("after").append_column("after", pa.array(["x", "y", "z"]))
    pq.write_table(other, "other-type.parquet", store_schema=False)
    with pa.ipc.new_file("types.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table, max_chunksize=2)
    with pa.ipc.new_stream("types.arrows", table.schema) as writer:
        writer.write_table(table)


def write_stata() -> None:
    frame = pd.DataFrame(
        {
            "pay": pd.Series([1.5, None, -2], dtype="float32"),
            "count": pd.Series([-127, 100, 3], dtype="int8"),
            "city": ["Zürich", "", "Oslo"],
            "arm": pd.Series([0, 1, 1], dtype="int16"),
            "size": pd.Series([1, 2, 1], dtype="int32"),
            "rating": [1, 5, 99],
            "day": pd.to_datetime(["1959-12-31", "2024-02-29", None]),
            "moment": pd.to_datetime(["2024-02-29 12:00", "1960-01-01 00:00", None]),
        }
    )
    labels = {"arm": {0: "usual", 1: "new"}, "size": {1: "small", 2: "large"}, "rating": {99: "refused"}}
    for name in ["114", "117", "118-big-endian", "119"]:
        frame.to_stata(
            f"{name}.dta",
            version=int(name[:3]),
            byteorder="big" if "big" in name else "little",
            write_index=False,
            convert_dates={"day": "td", "moment": "tc"},
            convert_strl=None if name == "114" else ["city"],
            value_labels=labels,
            time_stamp=datetime.fromisoformat("2024-01-01"),
        )


if __name__ == "__main__":
    write_typed()
    write_stata()
