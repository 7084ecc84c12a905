"""mrrun's Spark application. It moves opaque records between runs of mrrun, and reads none of them."""

import base64
import os
import queue
import re
import shutil
import socket
import struct
import subprocess
import sys
import threading

from pyspark import SparkContext, SparkFiles, StorageLevel, TaskContext

# As in record.go.
HEAD, HEAD_SIZE = ">iqI", 16
FAILURE, END = -2, -3

ARCHIVE = "mrrun.tar"
FETCH_BYTES = 64 << 20


def read_records(stream):
    while True:
        head = stream.read(HEAD_SIZE)
        if len(head) < HEAD_SIZE:
            raise EOFError("mrrun ended early")
        part, rank, size = struct.unpack(HEAD, head)
        if part == END:
            return
        yield part, rank, stream.read(size)


def write_record(stream, payload, rank=0):
    stream.write(struct.pack(HEAD, 0, rank, len(payload)))
    stream.write(payload)


def end_records(stream):
    stream.write(struct.pack(HEAD, END, 0, 0))
    stream.flush()


def attempt(settings, task, inputs=()):
    """Runs a task on an executor. Its stdin stays open, so that it stops if this process dies."""
    mrrun = os.path.join(SparkFiles.get(ARCHIVE), "bin", "mrrun")
    os.chmod(mrrun, 0o755)
    context = TaskContext.get()
    env = dict(os.environ, MR_ATTEMPT=str(context.attemptNumber()), MR_SPARK_ATTEMPT_ID=str(context.taskAttemptId()))
    process = subprocess.Popen([mrrun, "--spark-task"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
    unfed = []

    def feed():
        try:
            write_record(process.stdin, settings)
            write_record(process.stdin, task)
            for (_, rank, _), payload in inputs:
                write_record(process.stdin, payload, rank)
            end_records(process.stdin)
        except BrokenPipeError:
            pass
        except Exception as error:
            unfed.append(error)
            process.terminate()

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    try:
        for sequence, (part, rank, payload) in enumerate(read_records(process.stdout)):
            if part == FAILURE:
                raise RuntimeError("mrrun-failure<%s>" % base64.b64encode(payload).decode())
            yield (part, rank, sequence), payload
    finally:
        process.terminate()
        process.stdout.close()
        process.wait()
        feeder.join()
        if unfed:
            raise unfed[0]


def build(context, settings, maps, reduces):
    """Returns the records for the driver, in a partition for each final task."""
    records = context.parallelize(maps, max(len(maps), 1)).flatMap(lambda task: attempt(settings, task))
    if reduces:
        records = records.repartitionAndSortWithinPartitions(len(reduces), lambda key: key[0])
        records = records.mapPartitionsWithIndex(lambda part, shuffled: attempt(settings, reduces[part], shuffled))
    return records.values().persist(StorageLevel.DISK_ONLY)


def fetch(context, output):
    """Yields the output in order, holding little of it at a time."""
    sizes = output.mapPartitions(lambda payloads: [sum(map(len, payloads))]).collect()
    slices, sliced = slice_large_parts(output, sizes)
    batch, held = [], 0
    for part, size in enumerate(sizes):
        if batch and held + size > FETCH_BYTES:
            yield from context.runJob(output, iter, batch)
            batch, held = [], 0
        if part not in slices:
            batch.append(part)
            held += size
        for number in slices.get(part, ()):
            yield from (payload for _, (_, payload) in sorted(context.runJob(sliced, iter, [number])))
    if batch:
        yield from context.runJob(output, iter, batch)


def slice_large_parts(output, sizes):
    """Spark reads a partition only from its start, so those too large for one fetch are shuffled into slices, once."""
    slices, count = {}, 0
    for part, size in enumerate(sizes):
        if size > FETCH_BYTES:
            slices[part] = range(count, count + size // FETCH_BYTES + 1)
            count = slices[part].stop

    def label(part, payloads):
        offset = 0
        for payload in payloads if part in slices else ():
            # A part that had to be made again may have grown. Its checksum tells if two versions were mixed.
            yield min(slices[part].start + offset // FETCH_BYTES, slices[part][-1]), (offset, payload)
            offset += len(payload)

    return slices, output.mapPartitionsWithIndex(label).partitionBy(max(count, 1), int)


def receive_jobs(link, jobs, directory):
    """Ends the application, and so its executors, when mrrun has gone."""
    try:
        while True:
            [settings], maps, reduces = [[payload for _, _, payload in read_records(link)] for _ in range(3)]
            jobs.put((settings, maps, reduces))
    finally:
        shutil.rmtree(directory, ignore_errors=True)
        os._exit(0)


def main(directory):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.path.join(directory, "link"))
    jobs, to_mrrun = queue.Queue(), connection.makefile("wb")
    threading.Thread(target=receive_jobs, args=(connection.makefile("rb"), jobs, directory)).start()
    try:
        context = SparkContext()
        context.addArchive(os.path.join(directory, ARCHIVE))
        while True:
            for payload in fetch(context, build(context, *jobs.get())):
                write_record(to_mrrun, payload)
            end_records(to_mrrun)
    except Exception as error:
        failure = re.search(r"mrrun-failure<([\w+/=]+)>", str(error))
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        message = b"x" + "\n".join(lines[:3] + lines[3:][-3:]).encode()
        write_record(to_mrrun, base64.b64decode(failure.group(1)) if failure else message)
        end_records(to_mrrun)
        threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1])
