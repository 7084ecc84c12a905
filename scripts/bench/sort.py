"""The sort of the benchmark, in Spark's DataFrames: sort.py TEXT OUTPUT_DIR. It prints the seconds that the sort alone took."""

import sys
import time

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.shuffle.partitions", 16)


def sort(lines):
    lines.orderBy("value").write.mode("overwrite").text(sys.argv[2])


sort(spark.read.text(sys.argv[1]).limit(100_000))  # loading and compiling Spark's code is start-up too
began = time.perf_counter()
sort(spark.read.text(sys.argv[1]))
print(time.perf_counter() - began)
