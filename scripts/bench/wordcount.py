"""The word count of the benchmark, in Spark's DataFrames: wordcount.py TEXT OUTPUT_DIR."""

import sys

from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.shuffle.partitions", spark.sparkContext.defaultParallelism)
words = functions.explode(functions.split(functions.lower("value"), r"[^\p{L}\p{M}\p{N}]+"))
counts = spark.read.text(sys.argv[1]).select(words.alias("word")).where("word != ''").groupBy("word").count()
counts.orderBy("word").write.csv(sys.argv[2], sep="\t")
